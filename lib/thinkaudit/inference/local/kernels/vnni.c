// Exact products of 7-bit weights and 8-bit activations, for x86 CPUs with AVX-512 VNNI.
//
// While decoding, a batch is too small to hide the wait for weights from memory, which is where libraries lose their
// time. Here the next weights are fetched at an even pace while the present ones are multiplied.
#include <immintrin.h>
#include <stdint.h>
#include <sys/mman.h>

enum { VECTORS = 4, OUTPUTS = 16 * VECTORS, WIDTH = 64, ROWS = 6, TILES = 16, STRETCH = 8, WEIGHT_ZERO = 64, LINE = 64 };

// Each holds WIDTH inputs, four to a step.
typedef struct {
    uint8_t codes[WIDTH / 4][OUTPUTS][4];  // plus WEIGHT_ZERO, since one factor must be unsigned
} WeightBlock;

typedef struct {
    int32_t codes[ROWS][WIDTH / 4];
} RowBlock;

typedef __m512i Totals[ROWS][VECTORS];

int64_t weight_bytes(int64_t outputs, int64_t inputs) { return outputs * inputs; }

// The blocks, and then for each row the sum that cancels WEIGHT_ZERO.
int64_t row_bytes(int64_t rows, int64_t inputs) {
    return (rows + ROWS - 1) / ROWS * ROWS * (inputs + sizeof(int32_t));
}

void pack_weights(const int8_t *codes, int64_t outputs, int64_t inputs, WeightBlock *block) {
#ifdef MADV_HUGEPAGE
    madvise((void *)((uintptr_t)block & -4096), outputs * inputs, MADV_HUGEPAGE);
#endif
    for (int64_t first = 0; first < outputs; first += OUTPUTS)
        for (int64_t k = 0; k < inputs; k += WIDTH, block++)
            for (int o = 0; o < OUTPUTS; o++)
                for (int i = 0; i < WIDTH; i++)
                    block->codes[i / 4][o][i % 4] = codes[(first + o) * inputs + k + i] + WEIGHT_ZERO;
}

static int32_t pack_row(const float *row, int64_t inputs, RowBlock *tile, int r) {
    __m512i sum = _mm512_setzero_si512();
    for (int64_t k = 0; k < inputs; k += 16) {
        __m512i codes = row ? _mm512_cvtps_epi32(_mm512_loadu_ps(row + k)) : _mm512_setzero_si512();
        _mm_storeu_si128((__m128i *)&tile[k / WIDTH].codes[r][k % WIDTH / 4], _mm512_cvtepi32_epi8(codes));
        sum = _mm512_add_epi32(sum, codes);
    }
    return -WEIGHT_ZERO * _mm512_reduce_add_epi32(sum);
}

// So that `height` is a constant, and every total has a register.
__attribute__((always_inline)) static inline void add_tile(int height, int64_t blocks, const WeightBlock *weights,
                                                           const RowBlock *rows, const char *ahead, int64_t pace,
                                                           Totals totals) {
    Totals sums;
#pragma GCC unroll 24
    for (int i = 0; i < height * VECTORS; i++) sums[i / VECTORS][i % VECTORS] = totals[i / VECTORS][i % VECTORS];
    for (int64_t b = 0; b < blocks; b++)
#pragma GCC unroll 1
        for (int step = 0; step < WIDTH / 4; step++, ahead += pace) {
            for (int64_t line = 0; line < pace; line += LINE) _mm_prefetch(ahead + line, _MM_HINT_T1);
            __m512i codes[VECTORS];
            for (int v = 0; v < VECTORS; v++) codes[v] = _mm512_loadu_si512(weights[b].codes[step][16 * v]);
#pragma GCC unroll 6
            for (int r = 0; r < height; r++) {
                __m512i row = _mm512_set1_epi32(rows[b].codes[r][step]);
#pragma GCC unroll 4
                for (int v = 0; v < VECTORS; v++)  // with the intrinsic, gcc copies each total twice
                    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[r][v]) : "v"(codes[v]), "v"(row));
            }
        }
#pragma GCC unroll 24
    for (int i = 0; i < height * VECTORS; i++) totals[i / VECTORS][i % VECTORS] = sums[i / VECTORS][i % VECTORS];
}

// OUTPUTS results for each of at most TILES * ROWS rows, through stretches of weights that fit the first cache.
static void multiply_panel(const WeightBlock *panel, int64_t blocks, const RowBlock *rows, const int32_t *starts,
                           int64_t count, const float *scales, float *result, int64_t outputs) {
    const int64_t tiles = (count + ROWS - 1) / ROWS, pace = (4 * OUTPUTS + tiles - 1) / tiles;
    Totals totals[TILES];
    for (int64_t r = 0; r < tiles * ROWS; r++)
        for (int v = 0; v < VECTORS; v++) totals[r / ROWS][r % ROWS][v] = _mm512_set1_epi32(starts[r]);
    for (int64_t b = 0; b < blocks; b += STRETCH) {
        const int64_t stretch = blocks - b < STRETCH ? blocks - b : STRETCH;
        const char *ahead = (const char *)(panel + b + STRETCH);
        for (int64_t t = 0; t < tiles; t++, ahead += stretch * WIDTH / 4 * pace) {
            const RowBlock *tile = rows + t * blocks + b;
            const int64_t left = count - t * ROWS;
            if (left > 4) add_tile(6, stretch, panel + b, tile, ahead, pace, totals[t]);
            else if (left > 2) add_tile(4, stretch, panel + b, tile, ahead, pace, totals[t]);
            else add_tile(2, stretch, panel + b, tile, ahead, pace, totals[t]);
        }
    }
    for (int64_t r = 0; r < count; r++)
        for (int v = 0; v < VECTORS; v++)
            _mm512_storeu_ps(result + r * outputs + 16 * v,
                             _mm512_cvtepi32_ps(totals[r / ROWS][r % ROWS][v]) * _mm512_loadu_ps(scales + 16 * v));
}

// `packed` has room for row_bytes(count, inputs).
void multiply(const float *rows, int64_t count, int64_t inputs, int64_t outputs, const WeightBlock *weights,
              const float *scales, RowBlock *packed, float *result, int64_t threads) {
    const int64_t blocks = inputs / WIDTH, tiles = (count + ROWS - 1) / ROWS;
    if (tiles == 0) return;
    // Even shares, since a short last one would wait for memory.
    const int64_t sweeps = (tiles + TILES - 1) / TILES, share = (tiles + sweeps - 1) / sweeps * ROWS;
    int32_t *starts = (int32_t *)(packed + tiles * blocks);
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int64_t r = 0; r < tiles * ROWS; r++)
            starts[r] = pack_row(r < count ? rows + r * inputs : 0, inputs, packed + r / ROWS * blocks, r % ROWS);
        for (int64_t row = 0; row < count; row += share)
#pragma omp for nowait
            for (int64_t first = 0; first < outputs; first += OUTPUTS)
                multiply_panel(weights + first / OUTPUTS * blocks, blocks, packed + row / ROWS * blocks, starts + row,
                               count - row < share ? count - row : share, scales + first,
                               result + row * outputs + first, outputs);
    }
}
