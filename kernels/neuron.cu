// The one-pass gradient of units on one patch. A team of threads holds a row in registers from its
// dot product until its accumulation, while the next row is already on its way. A row too long for
// one block is cut into pieces, one for each block of a crew.
#include "crew.cuh"

#include "model/activation.h"

#include <algorithm>

namespace {

// One block a multiprocessor, which takes all its registers. Each thread has up to ENTRY_BUDGET
// entries in flight: 64 kB in all, or 32 kB when a row fills only half of its team.
constexpr int ENTRY_BUDGET = 32;
template <typename real>
constexpr int BLOCK = 2048 / sizeof(real);

// Unpacking bf16 takes the registers that it would need.
template <typename sample>
constexpr bool has_room_for_erf = sizeof(sample) > 2;

// How a row is shared out: the entries for each block of a crew, and the threads that hold them.
struct Division {
    int piece, team;
};

// A size class. A thread holds PACKS packs of each of ROWS rows, and loads UNIT values at a time.
template <typename Sample, int PACKS, int COLUMNS_, bool ALIGNED, bool SLEEPS_,
          bool CREWED_ = false>
struct Shape {
    static constexpr bool SLEEPS = SLEEPS_, CREWED = CREWED_;
    using sample = Sample;
    using real = real_of<sample>;
    static constexpr int COLUMNS = COLUMNS_, THREADS = BLOCK<real>;
    static constexpr int ENTRIES = PACKS * FULL_PACK<sample>;
    using Words = Registers<sample, ALIGNED>;
    static constexpr int PER_WORD = Words::PER_WORD;
    // Fewer rows where their labels, dot products or mail would crowd the registers.
    static constexpr int ROWS =
        std::min((COLUMNS == 1 && !CREWED ? PER_WORD : 1) * ENTRY_BUDGET / ENTRIES,
                 ALIGNED ? 6 : 4) /
        (COLUMNS == 1 ? 1
         : ALIGNED    ? 2
                      : 4);
    static constexpr int UNIT = ALIGNED ? FULL_PACK<sample> : 1;

    // Each warp of a team takes one stretch of the row, and its lanes interleave there. A team is
    // less than a warp only when PACKS is 1, so the other classes' offsets are constants.
    static __device__ int lanes(int team) {
        return PACKS == 1 && team < WARP ? team : WARP;
    }
    static __device__ int first_entry(int team) {
        const int member = threadIdx.x % team;
        return member / WARP * WARP * ENTRIES + member % WARP * UNIT;
    }

    // What this block takes of each row.
    static __device__ Piece piece(const rgd_pass &pass, Division division) {
        const int dim = static_cast<int>(pass.model.dim), first = blockIdx.x * division.piece;
        return CREWED ? Piece{first, dim - first < division.piece ? dim - first : division.piece}
                      : Piece{0, dim};
    }
    static __device__ int team(Division division) {
        return CREWED ? THREADS : division.team;
    }
};

template <typename S>
struct Rows {
    S::Words::Word words[S::ROWS][S::ENTRIES / S::PER_WORD];
    S::real y[S::ROWS];
    unsigned loaded; // a bit for each; the rest sleep or lie past the end, and are zero

    template <bool AGAIN>
    __device__ S::real x(int row, int entry) const {
        return S::Words::template entry<AGAIN>(words[row], entry);
    }
};

// A thread's share of a row, from its first entry on. Entries from `room` on are zero.
template <typename S, typename Word>
__device__ void load_share(Word (&to)[S::ENTRIES / S::PER_WORD], const typename S::sample *from,
                           int room, int lanes) {
    UNROLL
    for (int e = 0; e < S::ENTRIES; e += S::UNIT)
        S::Words::load(to + e / S::PER_WORD, from + e * lanes, e * lanes < room);
}

// They are fetched a turn before their rows, so that those loads need not wait for these. A row
// keeps its team and its turn whether or not it sleeps, so no bit of the sums depends on that.
template <typename S>
struct Heights {
    S::real of[S::ROWS] = {};

    __device__ Heights(const rgd_pass &pass, int64_t first_row, int team) {
        const int teams = S::THREADS / team;
        UNROLL
        for (int r = 0; r < S::ROWS; r++)
            if (S::SLEEPS && r * teams < pass.rows - first_row)
                of[r] = static_cast<const S::real *>(pass.heights)[first_row + r * teams];
    }
};

template <typename S>
__device__ Rows<S> load_rows(const rgd_pass &pass, int64_t first_row, Division division,
                             const Heights<S> &heights) {
    using real = S::real;
    const int team = S::team(division);
    const int dim = static_cast<int>(pass.model.dim), first = S::first_entry(team);
    const int teams = S::THREADS / team;
    const Piece piece = S::piece(pass, division);
    const auto *x =
        static_cast<const S::sample *>(pass.x) + first_row * dim + (piece.first + first);
    const real *y = static_cast<const real *>(pass.y) + first_row;
    Rows<S> rows;
    rows.loaded = 0;
    UNROLL
    for (int r = 0; r < S::ROWS; r++) {
        const bool exists = r * teams < pass.rows - first_row;
        const bool wanted = exists && !RGD_IS_ASLEEP(heights.of[r]);
        load_share<S>(rows.words[r], x + r * teams * dim, wanted ? piece.length - first : 0,
                      S::lanes(team));
        rows.y[r] = exists ? y[r * teams] : 0;
        rows.loaded |= unsigned{wanted} << r;
    }
    return rows;
}

// What a thread has summed for one column.
template <typename S>
struct Sums {
    S::real gradient[S::ENTRIES], slope;
    int active;
    double squares;
};

// Adds up the block's teams in f64, through `shared`, and writes the block's column of sums.
template <typename S, typename real>
__device__ void write_sums(const Sums<S> &sums, const rgd_pass &pass, Division division,
                           Teams &teams, real *shared, double *column) {
    const int team = S::team(division), span = team * S::ENTRIES;
    real *mine = shared + threadIdx.x / team * span + S::first_entry(team);
    __syncthreads();
    UNROLL
    for (int e = 0; e < S::ENTRIES; e++)
        mine[e / S::UNIT * S::UNIT * S::lanes(team) + e % S::UNIT] = sums.gradient[e];

    const bool leader = threadIdx.x % team == 0; // the others hold copies
    double slots[RGD_PASS_SLOTS];
    slots[RGD_BIAS] = leader ? sums.slope : 0;
    slots[RGD_SQUARED_ERRORS] = leader ? sums.squares : 0;
    slots[RGD_ACTIVE] = leader ? sums.active : 0;
    teams.sum(slots, S::THREADS); // its barrier also publishes the gradients

    write_column(pass.model, S::piece(pass, division), shared, S::THREADS * S::ENTRIES, span, slots,
                 column);
}

// Replaces each column's output by its run's.
template <typename real, int COLUMNS>
__device__ void add_units(real (&outputs)[COLUMNS], int units) {
    if constexpr (COLUMNS == 4) {
        const real low = outputs[0] + outputs[1], high = outputs[2] + (units == 3 ? 0 : outputs[3]);
        UNROLL
        for (int c = 0; c < COLUMNS; c++)
            outputs[c] = units == 1 ? outputs[c] : units > 2 ? low + high : c < 2 ? low : high;
    }
}

template <typename S>
__global__ void __launch_bounds__(S::THREADS, 1)
    neuron_pass(rgd_pass pass, Division division, double *partials, Letter *mailbox) {
    using real = S::real;
    if (rgd_all_stopped(&pass))
        return;
    const int team = S::team(division);
    const Piece piece = S::piece(pass, division);

    // The weights, padded with zeros to the team's span. Missing columns repeat the last.
    DYNAMIC_SHARED(real, shared);
    const int span = team * S::ENTRIES;
    const int64_t length = rgd_column_length(&pass.model);
    real bias[S::COLUMNS];
    UNROLL
    for (int c = 0; c < S::COLUMNS; c++) {
        const real *w =
            static_cast<const real *>(pass.weights) + rgd_min(c, pass.columns - 1) * length;
        for (int t = threadIdx.x; t < span; t += S::THREADS)
            shared[c * span + t] = t < piece.length ? w[piece.first + t] : 0;
        bias[c] = w[rgd_slot(&pass.model, RGD_BIAS)];
    }
    __syncthreads();

    const int block_teams = S::THREADS / team, block_rows = block_teams * S::ROWS;
    const int grid_rows = gridDim.y * block_rows, my_team = threadIdx.x / team;
    rgd_activation activation = pass.model.activation;
    if (S::SLEEPS || (!has_room_for_erf<typename S::sample> && activation.kind == RGD_ERF))
        activation = {RGD_RELU}; // nothing else is launched, and now it is not compiled either
    Teams teams;
    Crew crew(mailbox);
    Sums<S> sums[S::COLUMNS] = {};
    int64_t row = blockIdx.y * block_rows + my_team;
    Rows<S> next = load_rows<S>(pass, row, division, {pass, row, team});
    Heights<S> heights(pass, row + grid_rows, team);
    auto turns = static_cast<int>(rgd_ceil_div(pass.rows - blockIdx.y * block_rows, grid_rows));
#pragma unroll 1
    for (; turns > 0; turns--) {
        const Rows<S> rows = next;
        row += grid_rows;
        next = load_rows<S>(pass, row, division, heights);
        heights = {pass, row + grid_rows, team};

        real z[S::COLUMNS * S::ROWS] = {};
        UNROLL
        for (int c = 0; c < S::COLUMNS; c++) {
            const real *w = shared + c * span + S::first_entry(team);
            UNROLL
            for (int e = 0; e < S::ENTRIES; e += S::UNIT) {
                const auto pack = load_pack<S::UNIT>(w + e * S::lanes(team));
                UNROLL
                for (int i = 0; i < S::ROWS * S::UNIT; i++)
                    z[c * S::ROWS + i / S::UNIT] +=
                        rows.template x<false>(i / S::UNIT, e + i % S::UNIT) * pack.at[i % S::UNIT];
            }
        }
        teams.sum(z, team);
        if constexpr (S::CREWED)
            if (rows.loaded)
                crew.sum(z, teams);

        UNROLL
        for (int r = 0; r < S::ROWS; r++) {
            const bool loaded = rows.loaded >> r & 1;
            if (S::SLEEPS && loaded && threadIdx.x % team == 0 && blockIdx.x == 0)
                static_cast<real *>(pass.heights)[row - grid_rows + r * block_teams] =
                    z[r] + bias[0];
            real outputs[S::COLUMNS], slopes[S::COLUMNS];
            UNROLL
            for (int c = 0; c < S::COLUMNS; c++) // every activation is 0 at 0
                outputs[c] =
                    rgd_activate(activation, loaded ? z[c * S::ROWS + r] + bias[c] : 0, &slopes[c]);
            add_units(outputs, static_cast<int>(pass.model.units));
            UNROLL
            for (int c = 0; c < S::COLUMNS; c++) {
                const real error = outputs[c] - rows.y[r], residual = slopes[c] * error;
                sums[c].squares += double{error} * error;
                sums[c].slope += residual;
                sums[c].active += outputs[c] > 0;
                UNROLL
                for (int e = 0; e < S::ENTRIES; e++)
                    sums[c].gradient[e] += residual * rows.template x<true>(r, e);
            }
        }
    }

    UNROLL
    for (int c = 0; c < S::COLUMNS; c++)
        if (c < pass.columns)
            write_sums(sums[c], pass, division, teams, shared,
                       partials + (blockIdx.y * pass.columns + c) * length);
}

struct Plan {
    void (*kernel)(rgd_pass, Division, double *, Letter *);
    Division division;
    int threads, crew, crews;
    size_t shared_bytes;
};

template <typename S>
Plan plan_class(const rgd_queue *queue, const rgd_pass *pass, int team, int crew) {
    const size_t entries = S::ENTRIES * rgd_max(S::THREADS, int64_t{S::COLUMNS} * team);
    const int crews = std::min(queue->multiprocessors / crew,
                               grid_for(queue, pass->rows, S::THREADS / team * S::ROWS, 1));
    const auto piece = static_cast<int>(rgd_round_up(rgd_ceil_div(pass->model.dim, crew), WARP));
    return {neuron_pass<S>, {piece, team}, S::THREADS,
            crew,           crews,         entries * sizeof(typename S::real)};
}

// Teams grow to a warp first, then each thread takes more, then teams grow to the whole block,
// and then blocks join in crews.
template <typename sample, int COLUMNS, bool ALIGNED, bool SLEEPS, int PACKS = 1>
Plan plan_size(const rgd_queue *queue, const rgd_pass *pass) {
    const int64_t threads = rgd_ceil_div(pass->model.dim, PACKS * FULL_PACK<sample>);
    if constexpr (PACKS * FULL_PACK<sample> * COLUMNS < ENTRY_BUDGET)
        if (threads > WARP)
            return plan_size<sample, COLUMNS, ALIGNED, SLEEPS, 2 * PACKS>(queue, pass);
    constexpr int THREADS = BLOCK<real_of<sample>>;
    if (threads <= THREADS)
        return plan_class<Shape<sample, PACKS, COLUMNS, ALIGNED, SLEEPS>>(
            queue, pass, team_for(threads, THREADS), 1);
    // The turns of several columns are too short to hide the crew's conferring.
    if constexpr (COLUMNS == 1 && PACKS * FULL_PACK<sample> == ENTRY_BUDGET)
        if (const int64_t crew = rgd_ceil_div(threads, THREADS); crew <= THREADS)
            return plan_class<Shape<sample, PACKS, COLUMNS, ALIGNED, SLEEPS, true>>(
                queue, pass, THREADS, static_cast<int>(crew));
    return {};
}

template <typename sample, int COLUMNS, bool SLEEPS>
Plan plan_loads(const rgd_queue *queue, const rgd_pass *pass) {
    return rows_are_aligned<sample>(pass->x, pass->model.dim)
               ? plan_size<sample, COLUMNS, true, SLEEPS>(queue, pass)
               : plan_size<sample, COLUMNS, false, SLEEPS>(queue, pass);
}

Plan plan(const rgd_queue *queue, const rgd_pass *pass) {
    if (pass->columns > 4)
        return {};
    return with_sample(queue, [&](auto zero) {
        using sample = decltype(zero);
        if (!has_room_for_erf<sample> && pass->model.activation.kind == RGD_ERF)
            return Plan{};
        return (pass->columns > 1 ? plan_loads<sample, 4, false>
                : pass->heights   ? plan_loads<sample, 1, true>
                                  : plan_loads<sample, 1, false>)(queue, pass);
    });
}

} // namespace

int rgd_neuron_blocks(const rgd_queue *queue, const rgd_pass *pass) {
    return plan(queue, pass).crews;
}

cudaError_t rgd_launch_neuron(const rgd_queue *queue, const rgd_pass *pass, double *partials) {
    const Plan chosen = plan(queue, pass);
    const dim3 grid(chosen.crew, chosen.crews);
    auto *mailbox = static_cast<Letter *>(queue->mailbox);
    if (const cudaError_t status = allow_shared(chosen.kernel, chosen.shared_bytes))
        return status;
    if (chosen.crew == 1)
        return launch(chosen.kernel, grid, chosen.threads, chosen.shared_bytes, queue->stream,
                      *pass, chosen.division, partials, mailbox);
    if (const cudaError_t status = cudaMemsetAsync(
            mailbox, 0, size_t{RGD_MAILBOX_BYTES} * queue->multiprocessors, queue->stream))
        return status;
    return launch_together(chosen.kernel, grid, chosen.threads, chosen.shared_bytes, queue->stream,
                           *pass, chosen.division, partials, mailbox);
}
