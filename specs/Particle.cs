public struct Particle
{
    public bool Alive;
    public double Age;
    public Owner Owner;
    public float Size { get; set; }
}

public record struct Owner(byte Layer, int Id);
