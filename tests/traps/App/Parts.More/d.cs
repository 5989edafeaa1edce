namespace Traps;

partial struct Ordered { byte fromParts_More_d; }
