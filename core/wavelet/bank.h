// The filters of each wavelet, for the undecimated transform.
#pragma once

#include "core/portable.h"
#include "core/upres_types.h"

namespace upres::wavelet {

constexpr int max_taps = 10;

// out[n] is the sum over k of weights[k] * in[n + (k - lead) * spacing]. The spacing doubles with each level.
struct Filter {
    int taps;
    int lead;
    float weights[max_taps];

    // On the GPU the loop unrolls, and zero weights cost nothing.
    template <int Taps>
    UPRES_INLINE float operator()(const float (&samples)[Taps]) const
    {
        float sum = -0.0f; // adding to this one is exact, so it folds away
        UPRES_UNROLL
        for (int k = 0; k < Taps; k++)
            if (weights[k] != 0)
                sum += weights[k] * samples[k];
        return sum;
    }
};

// Both low-pass filters have a gain of 1, and undo_low(low(x)) + undo_high(high(x)) is x.
struct Bank {
    Filter low, high, undo_low, undo_high;
};

UPRES_INLINE constexpr Bank biorthogonal(int taps, const float (&low)[max_taps],
                                         const float (&undo)[max_taps])
{
    const Filter analysis{taps, taps / 2 - 1, {}};
    const Filter synthesis{taps, taps / 2, {}};
    Bank bank{analysis, analysis, synthesis, synthesis};
    for (int k = 0; k < taps; k++) {
        bank.low.weights[k] = low[k];
        bank.high.weights[k] = k % 2 ? -undo[k] : undo[k];
        bank.undo_low.weights[k] = undo[k];
        bank.undo_high.weights[k] = k % 2 ? low[k] : -low[k];
    }
    return bank;
}

UPRES_INLINE constexpr Bank orthogonal(int taps, const float (&low)[max_taps])
{
    float reversed[max_taps] = {};
    for (int k = 0; k < taps; k++)
        reversed[k] = low[taps - 1 - k];
    return biorthogonal(taps, low, reversed);
}

UPRES_INLINE constexpr Bank bank_of(UpresWavelet wavelet)
{
    switch (wavelet) {
    case UPRES_WAVELET_HAAR:
        return orthogonal(2, {0.5f, 0.5f});
    case UPRES_WAVELET_DB2:
        return orthogonal(4, {0.341506351f, 0.591506351f, 0.158493649f, -0.0915063509f});
    case UPRES_WAVELET_DB4:
        return orthogonal(8, {0.162901714f, 0.505472858f, 0.446100069f, -0.0197875131f, -0.132253584f,
                              0.0218081502f, 0.0232518005f, -0.00749349467f});
    case UPRES_WAVELET_SYM4:
        return orthogonal(8, {0.0227851729f, -0.00891235072f, -0.0701588121f, 0.210617267f, 0.568329122f,
                              0.351869534f, -0.0209554826f, -0.0535744507f});
    case UPRES_WAVELET_CDF53:
        return biorthogonal(6, {-0.125f, 0.25f, 0.75f, 0.25f, -0.125f}, {0, 0, 0.25f, 0.5f, 0.25f});
    default:
        return biorthogonal(10,
                            {0.0267487574f, -0.0168641184f, -0.0782232665f, 0.266864118f, 0.602949018f,
                             0.266864118f, -0.0782232665f, -0.0168641184f, 0.0267487574f},
                            {0, 0, -0.0456358816f, -0.0287717631f, 0.295635882f, 0.557543526f, 0.295635882f,
                             -0.0287717631f, -0.0456358816f});
    }
}

} // namespace upres::wavelet
