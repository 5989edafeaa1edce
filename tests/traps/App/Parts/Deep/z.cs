namespace Traps;

partial struct Ordered { byte fromParts_Deep_z; }
