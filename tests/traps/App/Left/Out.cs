namespace Traps;

partial struct Ordered { byte fromLeft_Out; }
