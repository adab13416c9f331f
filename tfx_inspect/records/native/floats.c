/* A float32 as the double that its shortest decimal form stands for. */
#include <math.h>

#include "native.h"

/* A double holds these exactly, so that scaling by one rounds only once. */
static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* As rint, which would need libm. A double this large has no bits left for a fraction. */
static double nearest_integer(double value) { return (value + 0x1.8p52) - 0x1.8p52; }

/* NaN where scaling cannot tell: for very large and small values, and some powers of two. */
double shortest_double(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    double size = value < 0 ? -value : value;
    if (size == 0) return value;
    if (!(size >= 1e-13 && size < 1e6)) return NAN;
    int places = 0;
    while (size * POWERS[places] < 1e5) places++;
    /* Any decimal of 6 digits survives a float32, and 9 digits tell all float32s apart. */
    for (int digits = 6; digits <= 9; digits++, places++) {
        double rounded = nearest_integer(value * POWERS[places]) / POWERS[places];
        if ((float)rounded == value) return rounded;
        /* Above a power of two floats lie further apart, so the nearest decimal may not be it. */
        if (!(bits & 0x7fffff)) break;
    }
    return NAN;
}
