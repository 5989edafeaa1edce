Console.WriteLine($"{(args.Length > 0 ? "}" : @"""{")}");

file struct Local { long id; }
file class UsesLocal { Local local; }
