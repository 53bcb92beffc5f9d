#include <sincline/generator.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <numeric>
#include <string>
#include <unordered_map>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/fence_wait.hpp"
#include "engine/device/location.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/device/storage.hpp"
#include "engine/generate/chunk.hpp"
#include "engine/generate/kernels.hpp"
#include "engine/generate/network.hpp"

namespace sincline {

using namespace detail;
using namespace detail::generate;

namespace {

struct Stream {
    std::uint64_t key = 0;
    std::int64_t position = 0;
    std::unique_ptr<Storage> state{}, rows{};
};

/// Brings input to where a back end works, and keeps it there for as long as it lives.
class Inputs {
public:
    Inputs(const std::shared_ptr<Runtime>& runtime, PinnedPool& pinned, StreamHandle stream)
        : runtime_{runtime}, pinned_{pinned}, stream_{stream} {}

    [[nodiscard]] bool must_travel(const ArrayView& view) const {
        return !runtime_->is_host() && view.location.backend == Backend::cpu;
    }

    template <class T>
    Table<const T> place(Table<const T> table, std::int64_t rows, std::int64_t values) {
        if (runtime_->is_host()) return table;
        if (table.stride == 0) rows = 1;
        const std::size_t row_bytes = values * sizeof(T);
        const PinnedPool::Lease lease = pinned_.lease(rows * row_bytes);
        for (std::int64_t row = 0; row < rows; ++row) {
            std::memcpy(lease.data() + row * row_bytes, table.of(row), row_bytes);
        }
        std::byte* copy = copies_.emplace_back(runtime_, rows * row_bytes, stream_).data();
        lease.upload(copy, rows * row_bytes, stream_);
        return {reinterpret_cast<const T*>(copy), rows == 1 ? 0 : values};
    }

    /// `values` of each row, from `first`.
    template <class T>
    Table<const T> part(const ArrayView& view, std::int64_t first, std::int64_t values) {
        if (!given(view)) return {};
        const Table<const T> table{static_cast<const T*>(view.data) + first, view.row_stride};
        return must_travel(view) ? place(table, view.rows, values) : table;
    }

private:
    const std::shared_ptr<Runtime>& runtime_;
    PinnedPool& pinned_;
    StreamHandle stream_;
    std::list<Storage> copies_;
};

/// A chunk's results lie one after another, in the order of Generated's members.
class Results {
public:
    enum Part : std::uint8_t { audio, codes, logits, activations };

    Results(const Model& model, const GeneratorChunk& chunk, int rows, Frames steps)
        : rows_{rows},
          widths_{1, 1, chunk.logits ? model.info.classes : 0,
                  chunk.activations ? model.conditioning_width() / 2 : 0},
          steps_{steps} {
        if (static_cast<double>(rows * steps) * (2 + widths_[2] + widths_[3]) > 0x1p40) {
            throw ConfigError{"the chunk's results are too large; ask for fewer steps at a time"};
        }
    }

    [[nodiscard]] std::size_t bytes() const noexcept { return offset(widths_.size()); }

    template <class T>
    [[nodiscard]] Table<T> table(const Storage& storage, Part part) const noexcept {
        if (widths_[part] == 0) return {};
        return {reinterpret_cast<T*>(storage.data() + offset(part)), steps_ * widths_[part]};
    }

    [[nodiscard]] Array array(const std::shared_ptr<Storage>& storage, Part part) const {
        if (widths_[part] == 0) return {};
        const Table<float> rows = table<float>(*storage, part);
        return Access::array({rows.data, part == codes ? SampleType::int32 : SampleType::float32,
                              rows_, rows.stride, rows.stride, 1, storage->runtime().location()},
                             storage);
    }

private:
    [[nodiscard]] std::size_t offset(std::size_t part) const noexcept {
        return sizeof(float) * rows_ * steps_ *
               std::reduce(widths_.begin(), widths_.begin() + part);
    }

    int rows_;
    std::array<int, 4> widths_;
    Frames steps_;
};

}  // namespace

struct Generator::Impl {
    Impl(std::shared_ptr<Runtime> opened, std::shared_ptr<const Model> loaded,
         const GeneratorConfig& settings)
        : runtime{std::move(opened)},
          model{std::move(loaded)},
          config{settings},
          ring_rows{most_job_frames + model->upsampler.span - 1},
          home{runtime->make_stream()},
          pinned{*runtime},
          network{runtime->clip_kernel<GeneratorKernel>().load(*model, settings.precision)} {}

    ~Impl() {
        try {
            runtime->fence(home.get())->wait();
        } catch (const std::exception&) {
            return;  // A failed device does no more work.
        }
    }
    Impl(const Impl&) = delete;
    Impl& operator=(const Impl&) = delete;

    Stream& find(StreamId id) {
        const auto found = streams.find(id);
        if (found == streams.end()) throw ConfigError{"there is no stream " + std::to_string(id)};
        return found->second;
    }

    void check_streams(std::span<const StreamId> ids, bool mel, int steps) {
        for (const StreamId id : ids) {
            const Stream& stream = find(id);
            if (steps > 0 && stream.position > 0 && mel != (stream.rows != nullptr)) {
                throw ConfigError{"stream " + std::to_string(id) + " began with " +
                                  (mel ? "conditioning" : "mel frames") + ", and must go on so"};
            }
        }
        std::vector<StreamId> sorted(ids.begin(), ids.end());
        std::ranges::sort(sorted);
        if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
            throw ConfigError{"stream " + std::to_string(*twice) + " is in the chunk twice"};
        }
    }

    std::vector<Voice> voices_of(std::span<const StreamId> ids, bool mel) {
        const std::size_t ring_bytes = sizeof(float) * ring_rows * model->upsampler.row_width();
        std::vector<Voice> voices;
        for (const StreamId id : ids) {
            Stream& stream = find(id);
            if (stream.position == 0) {
                stream.rows =
                    mel ? std::make_unique<Storage>(runtime, ring_bytes, home.get()) : nullptr;
            }
            voices.push_back({stream.state->data(),
                              mel ? reinterpret_cast<float*>(stream.rows->data()) : nullptr,
                              stream.position, stream.key});
        }
        return voices;
    }

    /// Steps `first` and on of the chunk's job.
    GenerateJob part_of(const GenerateJob& job, int first, int steps) const {
        return job.for_steps(first, steps, model->info.classes, model->conditioning_width() / 2);
    }

    /// The steps whose conditioning may exist at once.
    [[nodiscard]] int steps_at_once(const Run& run) const {
        const std::size_t step_bytes = sizeof(float) * run.count * model->conditioning_width();
        const std::size_t fit = network->conditioning_bytes(run.count) / step_bytes;
        return static_cast<int>(std::clamp<std::size_t>(fit, 1, run.steps));
    }

    void run_conditioned(const GenerateJob& whole, const GeneratorChunk& chunk) {
        const std::int64_t width = model->conditioning_width();
        const bool travels = Inputs{runtime, pinned, chunk.stream}.must_travel(chunk.conditioning);
        const int all = whole.run.steps, most = travels ? steps_at_once(whole.run) : all;
        for (int first = 0; first < all; first += most) {
            Inputs inputs{runtime, pinned, chunk.stream};
            GenerateJob job = part_of(whole, first, std::min(most, all - first));
            job.conditioning =
                inputs.part<float>(chunk.conditioning, first * width, job.run.steps * width);
            network->generate(job, threads, chunk.stream);
        }
    }

    void run_mel(const GenerateJob& whole, const GeneratorChunk& chunk, const MelRecipe& recipe) {
        Inputs inputs{runtime, pinned, chunk.stream};
        const Table<const float> mel = inputs.part<float>(chunk.mel, 0, chunk.mel.frames);
        const int batch = most_job_frames * recipe.hop;
        const int most = std::min(steps_at_once(whole.run), batch);
        const std::ptrdiff_t values = std::ptrdiff_t{most} * model->conditioning_width();
        const Storage scratch{runtime, sizeof(float) * whole.run.count * values, chunk.stream};
        const Table<float> conditioning{reinterpret_cast<float*>(scratch.data()), values};

        for (int start = 0; start < whole.run.steps; start += batch) {
            const int end = std::min(start + batch, whole.run.steps);
            network->take_frames({part_of(whole, start, end - start).run, ring_rows,
                                  mel.after(std::ptrdiff_t{start} / recipe.hop * recipe.bands)},
                                 threads, chunk.stream);
            for (int first = start; first < end; first += most) {
                GenerateJob job = part_of(whole, first, std::min(most, end - first));
                network->condition({job.run, ring_rows, conditioning}, threads, chunk.stream);
                job.conditioning = {conditioning.data, conditioning.stride};
                network->generate(job, threads, chunk.stream);
            }
        }
    }

    void advance(std::span<const StreamId> ids, const GeneratorChunk& chunk, GenerateJob job) {
        threads = thread_count(config.threads);  // A forked worker's default is not its parent's.
        const std::optional<MelRecipe>& recipe = model->info.mel;
        const bool mel = recipe && given(chunk.mel);
        const std::vector<Voice> voices = voices_of(ids, mel);
        runtime->follow(*runtime->fence(home.get()), chunk.stream);
        try {
            Inputs inputs{runtime, pinned, chunk.stream};
            job.run.voices = inputs.place<Voice>({voices.data()}, 1, job.run.count).data;
            job.selectors = inputs.part<float>(chunk.selectors, 0, job.run.steps);
            job.forced = inputs.part<std::int32_t>(chunk.forced_codes, 0, job.run.steps);
            mel ? run_mel(job, chunk, *recipe) : run_conditioned(job, chunk);
        } catch (...) {
            runtime->follow(*runtime->fence(chunk.stream), home.get());
            throw;
        }
        runtime->follow(*runtime->fence(chunk.stream), home.get());
        for (const StreamId id : ids) find(id).position += job.run.steps;
    }

    std::shared_ptr<Runtime> runtime;
    std::shared_ptr<const Model> model;
    GeneratorConfig config;
    int threads = 1;
    int ring_rows;
    /// Weights and states are made and freed in this stream's order. Each chunk waits for it, and
    /// it waits for each chunk, so the caller's streams may come and go.
    std::shared_ptr<void> home;
    PinnedPool pinned;
    std::unique_ptr<Network> network;
    std::unordered_map<StreamId, Stream> streams;
    StreamId last_id = 0;
};

Generator::Generator(const GeneratorModel& model, const GeneratorConfig& config)
    : Generator{
          open_runtime(choose_worker(config.backend, config.device, {}, checked(config.location))),
          model, config} {}

Generator::Generator(std::shared_ptr<Runtime> runtime, const GeneratorModel& model,
                     const GeneratorConfig& config) {
    const FloatScope float_scope;
    require_range("threads", config.threads, 0, max_threads);
    require_range("the precision", static_cast<int>(config.precision), 0, 1);
    if (config.precision == Precision::fp16 && model.model_->largest_weight > 65'504) {
        throw ConfigError{"the model has a weight that is too large for fp16; use fp32"};
    }
    impl_ = std::make_unique<Impl>(std::move(runtime), model.model_, config);
    impl_->config.location = checked(config.location);
}

Generator Access::generator_on(std::shared_ptr<Runtime> runtime, const GeneratorModel& model,
                               const GeneratorConfig& config) {
    return {std::move(runtime), model, config};
}

Generator::~Generator() = default;
Generator::Generator(Generator&&) noexcept = default;
Generator& Generator::operator=(Generator&&) noexcept = default;

StreamId Generator::add(std::optional<std::uint64_t> key) {
    Impl& self = *impl_;
    const StreamId id = self.last_id + 1;
    self.streams[id] = {.key = random_at(scramble(self.config.seed), key.value_or(id)),
                        .state = std::make_unique<Storage>(
                            self.runtime, self.network->state_bytes(), self.home.get())};
    return self.last_id = id;
}

void Generator::remove(StreamId id) {
    static_cast<void>(impl_->find(id));
    impl_->streams.erase(id);
}

Generated Generator::run(std::span<const StreamId> ids, const GeneratorChunk& chunk) {
    Impl& self = *impl_;
    const Model& model = *self.model;
    const int steps = checked_steps(chunk, std::ssize(ids), model, *self.runtime);
    const auto count = static_cast<int>(ids.size());
    self.check_streams(ids, given(chunk.mel), steps);

    const Results results{model, chunk, count, steps};
    const std::size_t bytes = results.bytes();
    const bool travels = self.config.location != self.runtime->location();
    const auto wanted = std::make_shared<Storage>(travels ? open_runtime({}) : self.runtime, bytes,
                                                  chunk.stream, chunk.buffer, sizeof(float));
    if (bytes > 0) {
        const auto made =
            travels ? std::make_shared<Storage>(self.runtime, bytes, chunk.stream) : wanted;
        self.advance(ids, chunk,
                     {.run = {.count = count, .steps = steps},
                      .codes = results.table<std::int32_t>(*made, Results::codes),
                      .audio = results.table<float>(*made, Results::audio),
                      .logits = results.table<float>(*made, Results::logits),
                      .activations = results.table<float>(*made, Results::activations)});
        if (travels) {
            // A copy to the host would wait inside the driver.
            if (interrupt_scope()) wait_unless_interrupted(*self.runtime->fence(chunk.stream));
            self.runtime->copy(wanted->data(), made->data(), bytes, chunk.stream);
            self.runtime->fence(chunk.stream)->wait();
        }
    }
    wanted->seal();
    return {results.array(wanted, Results::audio), results.array(wanted, Results::codes),
            results.array(wanted, Results::logits), results.array(wanted, Results::activations)};
}

Backend Generator::backend() const noexcept {
    return impl_->runtime->location().backend;
}

}  // namespace sincline
