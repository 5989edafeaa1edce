namespace Traps;

partial struct Ordered { byte from_hidden_Out; }
