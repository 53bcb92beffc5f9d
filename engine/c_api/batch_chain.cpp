#include <sincline/batch_chain.hpp>

#include <list>

#include "engine/c_api/clips.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_chain_state {
    ChainState self;
};

namespace {

/// It holds the chains that its clips point to.
class ClipReader {
public:
    ChainClip operator()(const sincline_chain_clip* clip) {
        require_pointer(clip, "clip");
        const sincline_chain_clip given = read_struct(clip, "clip");
        if (chains_.empty() || given.chain != last_ || given.chain_count != chains_.back().size())
            chains_.push_back(to_chain(last_ = given.chain, given.chain_count));
        ChainClip result{to_view(given.input), chains_.back()};
        if (given.range) result.range = Range{given.range->first, given.range->frames};
        if (given.excerpt)
            result.excerpt = Excerpt{given.excerpt->first, given.excerpt->clip_frames};
        if (given.state) result.state = &given.state->self;
        if (conversions_in(given) > 0) result.conversion = to_conversion(given);
        return result;
    }

private:
    std::list<std::vector<Processor>> chains_;
    sincline_processor* const* last_ = nullptr;
};

}  // namespace

sincline_status sincline_chain_state_create(sincline_chain_state** state) {
    return create(state, [] { return ChainState{}; });
}

void sincline_chain_state_destroy(sincline_chain_state* state) {
    delete state;
}

sincline_frames sincline_chain_state_position(const sincline_chain_state* state) {
    return state ? state->self.position() : 0;
}

sincline_status sincline_batch_chain_create(const sincline_batch_config* config,
                                            sincline_batch_chain** batch) {
    return create(batch, [&] { return BatchChain{to_config(config)}; });
}

void sincline_batch_chain_destroy(sincline_batch_chain* batch) {
    delete batch;
}

sincline_status sincline_batch_chain_run(const sincline_batch_chain* batch,
                                         const sincline_chain_clip* clips, size_t count,
                                         const sincline_batch_options* options,
                                         sincline_array** results) {
    return hand_over(results, count, [&] {
        const BatchChain& self = required(batch, "batch").self;
        ClipReader reader;
        return self.run(to_clips(clips, count, reader), to_options(options));
    });
}

sincline_status sincline_batch_chain_input_needed(const sincline_batch_chain* batch,
                                                  const sincline_chain_clip* clip,
                                                  const sincline_batch_options* options,
                                                  sincline_range* needed) {
    return guarded([&] {
        const BatchChain& self = required(batch, "batch").self;
        ClipReader reader;
        const Range range = self.input_needed(reader(clip), to_options(options));
        required(needed, "needed") = {range.first, range.frames};
    });
}

sincline_status sincline_batch_chain_output_shape(const sincline_chain_clip* clip,
                                                  const sincline_batch_options* options,
                                                  sincline_chain_shape* shape) {
    return guarded([&] {
        ClipReader reader;
        const ChainClip given = reader(clip);
        const ChainShape found = BatchChain::output_shape(given, to_options(options));
        write_struct({.size = 0,
                      .rows = found.rows,
                      .frames = found.frames,
                      .tail_frames = found.tail_frames,
                      .has_state = BatchChain::has_state(given.chain) ? 1 : 0,
                      .reserved = 0},
                     shape, "shape");
    });
}

sincline_status sincline_batch_chain_output_bytes(const sincline_chain_clip* clips, size_t count,
                                                  const sincline_batch_options* options,
                                                  size_t* bytes) {
    return guarded([&] {
        ClipReader reader;
        required(bytes, "bytes") =
            BatchChain::output_bytes(to_clips(clips, count, reader), to_options(options));
    });
}
