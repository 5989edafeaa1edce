namespace Traps.Legacy
{
    public partial struct Listed { long listedFirst; }
}
