namespace Traps;

partial struct Ordered { byte fromParts_a; }
