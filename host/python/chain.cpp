// Arrays of any rank as a batch of recordings, each with its chain.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include <string_view>
#include <tuple>

#include "host/python/chains.hpp"
#include "host/python/operand.hpp"
#include "host/python/plain_call.hpp"

namespace sincline::python {
namespace {

/// The input; its rate; whether channels follow time; and its law.
using ChainRequest = std::tuple<Input, std::int64_t, bool, Law>;

ChainJob job_of(std::span<const SpecClip> clips, bool name_clips) {
    try {
        return ChainJob{clips};
    } catch (const ConfigError& error) {
        constexpr std::string_view first = "clip 0: ";
        if (name_clips || !std::string_view{error.what()}.starts_with(first)) throw;
        throw ConfigError{error.what() + first.size()};
    }
}

/// What BatchJob asks of a runner. It keeps the job of the clips that it was first given, so that
/// their chains are built once.
struct ChainRunner {
    const BatchChain* batch = nullptr;
    const SpecClip* known = nullptr;
    std::optional<ChainJob> job{};

    [[nodiscard]] ChainJob job_for(std::span<const SpecClip> clips) const {
        return job && clips.data() == known ? *job : ChainJob{clips};
    }
    [[nodiscard]] std::size_t output_bytes(std::span<const SpecClip> clips,
                                           const BatchOptions& options) const {
        return job_for(clips).output_bytes(options);
    }
    [[nodiscard]] std::vector<Array> run(std::span<const SpecClip> clips,
                                         const BatchOptions& options) const {
        return job_for(clips).run(*batch, options);
    }
};

/// Makes the leading axes more rows, if their strides allow it. One clip is quicker than many.
bool join_leading_axes(const Operand& input, ArrayView& joined) {
    ArrayView view = input.view;
    for (std::size_t axis = input.leading.size(); axis-- > 0; view.rows *= input.leading[axis]) {
        const std::ptrdiff_t stride = stride_of(input.array, axis);
        if (view.rows == 1) view.row_stride = stride;
        if (input.leading[axis] != 1 && stride != view.rows * view.row_stride) return false;
    }
    joined = view;
    return true;
}

std::string describe(const SpecShape& shape) {
    return std::to_string(shape.rows) + " x " + std::to_string(shape.frames) + " samples at " +
           std::to_string(shape.rate) + " Hz";
}

class ChainCall : private ChainRunner, public BatchJob<ChainRunner, SpecClip> {
public:
    using BatchJob::run;

    /// In a list, each request is a clip. Otherwise there is one request, whose clips lie along its
    /// leading axes, or with `rows_are_clips` along the first of its two axes.
    ChainCall(const BatchChain& runner, const Chains& chains,
              const std::vector<ChainRequest>& requests, int source, int target, SampleType type,
              bool tail, bool listed, bool rows_are_clips)
        : ChainRunner{&runner},
          BatchJob{*this, source, {.type = type, .location = location_of(target)}},
          rows_are_clips_{rows_are_clips} {
        const Interruptible released;
        options_.interleaved =
            !chains.at(0).features() && std::ranges::any_of(requests, [](const ChainRequest& each) {
                return std::get<2>(each);
            });
        std::vector<Layout> layouts;
        layouts.reserve(requests.size());
        for (const ChainRequest& request : requests)
            layouts.push_back(add(request, chains, listed, tail));
        const ChainJob& made = job.emplace(job_of(clips_, listed || chains.size() > 1));
        known = clips_.data();
        for (std::size_t i = 0; i < entries_.size(); ++i)
            finish_shape(entries_[i], layouts[i], made);
        // A framework may give an empty result no memory on its GPU.
        if (std::ranges::all_of(entries_, [](const Entry& entry) { return entry.clips == 0; })) {
            clips_.clear();
            job.reset();
        }
    }

private:
    struct Layout {
        bool channels_last = false;
        bool flat = false;  ///< It has no axis of channels, and gets one only if it needs one.
        std::int64_t recordings_in_clip = 1;
        std::optional<SpecShape> without_clips{};
    };

    [[nodiscard]] SpecClip filler(const ArrayView& input) const override { return {input, 1}; }

    /// Its entry's shape has only the leading axes so far.
    Layout add(const ChainRequest& request, const Chains& chains, bool listed, bool tail) {
        const auto& [array, rate, channels_last, law] = request;
        Operand input{array, channels_last, source_, law};
        if (rows_are_clips_) {
            input.leading = {array.shape_ptr(), 1};
            input.view.rows = 1;
        }
        const std::size_t first_chain = listed ? entries_.size() : 0;
        const std::int64_t channels = input.view.rows;
        const std::int64_t recordings = product(input.leading);
        SpecClip clip{input.view, rate, for_clip(chains, first_chain), 0, tail};
        Layout layout{channels_last, array.ndim() == 1 || rows_are_clips_};
        Entry& entry = entries_.emplace_back(
            Entry{{array}, {input.leading.begin(), input.leading.end()}, clips_.size(), 1});

        if (channels == 0 || recordings == 0) {
            clip.input.rows = std::max<std::int64_t>(channels, 1);
            clip.input.data = &clip;  // Only sizes are looked at.
            layout.without_clips = job_of({&clip, 1}, false).shape(0);
            if (channels == 0) layout.without_clips->rows = 0;
            entry.clips = 0;
        } else if (recordings > 1 && chains.size() == 1 && !channels_last &&
                   std::in_range<int>(channels) && join_leading_axes(input, clip.input)) {
            clip.channels = static_cast<int>(channels);
            layout.recordings_in_clip = recordings;
            clips_.push_back(std::move(clip));
        } else {
            entry.clips = recordings;
            for (std::size_t index = 0; index < entry.clips; ++index) {
                clip.input.data = address(array, input.leading.size(), index);
                clip.chain = for_clip(chains, first_chain + index);
                clips_.push_back(clip);
            }
        }
        return layout;
    }

    static void finish_shape(Entry& entry, const Layout& layout, const ChainJob& made) {
        const SpecShape shape =
            layout.without_clips ? *layout.without_clips : made.shape(entry.first);
        for (std::size_t index = 1; index < entry.clips; ++index) {
            const SpecShape other = made.shape(entry.first + index);
            if (other.rows == shape.rows && other.frames == shape.frames &&
                other.rate == shape.rate)
                continue;
            throw ConfigError{"clip " + std::to_string(index) + " gives " + describe(other) +
                              ", but clip 0 gives " + describe(shape) +
                              "; one array cannot hold both, so give a list of clips"};
        }
        const std::int64_t rows = shape.rows / layout.recordings_in_clip;
        entry.shape.push_back(shape.frames);
        const bool rows_last = layout.channels_last && shape.bands == 0;
        if (!layout.flat || rows > 1)
            entry.shape.insert(entry.shape.end() - (rows_last ? 0 : 1), rows);
        if (shape.bands > 0) entry.shape.push_back(shape.bands);
        if (shape.frames == 0) entry.clips = 0;
    }

    bool rows_are_clips_;
};

nb::object play_plain(const BatchChain& batch, nb::handle audio, const Chains& chains,
                      std::int64_t rate, bool tail) {
    const PlainCall call{audio, std::nullopt};
    return call.attempt([&](const ArrayView& input) {
        const SpecClip clip{input, rate, chains.at(0), 0, tail};
        const ChainJob job = [&] {
            const Interruptible released;
            return job_of({&clip, 1}, false);
        }();
        const SpecShape shape = job.shape(0);
        const auto run = [&](const auto& options) { return job.run(batch, options); };
        if (shape.bands == 0) return call.result(call.float_type(), shape.rows, shape.frames, run);
        const nb::object flat =
            call.result(SampleType::float32, shape.rows, shape.frames * shape.bands, run);
        return nb::cast<int>(flat.attr("ndim")) == 1
                   ? flat.attr("reshape")(shape.frames, shape.bands)
                   : flat.attr("reshape")(shape.rows, shape.frames, shape.bands);
    });
}

/// The rate and channels that each clip's chain makes of these.
std::vector<std::pair<std::int64_t, std::int64_t>> output_formats(const Chains& chains,
                                                                  std::int64_t rate, int channels) {
    std::vector<SpecClip> clips;
    clips.reserve(chains.size());
    for (const ChainSpec& chain : chains.each) clips.push_back({{.rows = channels}, rate, chain});
    const ChainJob job = job_of(clips, clips.size() > 1);
    std::vector<std::pair<std::int64_t, std::int64_t>> formats(clips.size());
    for (std::size_t i = 0; i < clips.size(); ++i)
        formats[i] = {job.shape(i).rate, job.shape(i).rows};
    return formats;
}

/// What `tail` adds to a whole clip.
Frames tail_frames(const Chains& chains, std::int64_t rate, int channels) {
    static constexpr float silence = 0;
    const ArrayView frame{.data = &silence, .rows = channels, .frames = 1};
    const SpecClip clips[] = {{frame, rate, chains.at(0)}, {frame, rate, chains.at(0), 0, true}};
    const ChainJob job = job_of(clips, false);
    return job.shape(1).frames - job.shape(0).frames;
}

}  // namespace

void bind_chain(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<Interruptible> released;
    nb::class_<BatchChain>(module, "BatchChain")
        .def(
            "__init__",
            [](BatchChain* self, std::optional<int> gpu, int threads) {
                const Location named = named_or_automatic(gpu);
                new (self) BatchChain{
                    {.backend = named.backend, .device = named.device, .threads = threads}};
            },
            "gpu"_a.none(), "threads"_a, released);
    bind_job<ChainCall>(module, "ChainJob")
        .def(nb::init<const BatchChain&, const Chains&, const std::vector<ChainRequest>&, int, int,
                      SampleType, bool, bool, bool>(),
             "batch"_a, "chains"_a, "requests"_a.noconvert(), "source"_a, "target"_a, "type"_a,
             "tail"_a, "listed"_a, "rows_are_clips"_a, nb::keep_alive<1, 2>());
    module.def("play_plain", &play_plain);
    module.def("output_formats", &output_formats, released);
    module.def("tail_frames", &tail_frames, released);
}

}  // namespace sincline::python
