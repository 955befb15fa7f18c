// The cards that the stand-in driver can be, with the limits of the CUDA C++ Programming Guide's tables.
#pragma once

#include <array>
#include <cstddef>

namespace standin {

using Extent = std::array<unsigned, 3>;

// These are the same on every card.
constexpr size_t max_block_threads = 1024;
constexpr Extent max_block{1024, 1024, 64};
constexpr Extent max_grid{0x7fffffff, 65535, 65535};
constexpr size_t default_shared_bytes = 48 << 10; // of a block whose kernel has not asked for more

struct Card {
    int capability; // 86 for 8.6
    int multiprocessors;
    int block_shared_bytes;
    int multiprocessor_shared_bytes;
};

// A capability that is not listed gets the limits of the one before it.
inline Card card_of(int capability)
{
    constexpr Card cards[] = {
        {75, 40, 64 << 10, 64 << 10},     // T4
        {80, 108, 163 << 10, 164 << 10},  // A100
        {86, 72, 99 << 10, 100 << 10},    // A10
        {89, 58, 99 << 10, 100 << 10},    // L4
        {90, 132, 227 << 10, 228 << 10},  // H100
        {100, 148, 227 << 10, 228 << 10}, // B200
        {120, 170, 99 << 10, 100 << 10},  // RTX 5090
    };
    Card card = cards[0];
    for (const Card &each : cards)
        if (each.capability <= capability)
            card = each;
    card.capability = capability;
    return card;
}

} // namespace standin
