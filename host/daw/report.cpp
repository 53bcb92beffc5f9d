#include "host/daw/report.hpp"

#include "host/io/console.hpp"

#include <algorithm>

namespace sincline::host::daw {
namespace {

/// Over all tracks: the sum of the counts, and the worst of the rest.
struct Totals {
    EngineStats stats;
    Backend backend;
    Guarantee guarantee = Guarantee::exact;
};

Totals add_up(const Mixer& mixer) {
    Totals all{{}, mixer.config().engine.backend};
    for (const TrackGroup& group : mixer.groups()) {
        const Engine& engine = group.engine();
        const EngineStats stats = engine.stats();
        all.stats.on_time_chunks += stats.on_time_chunks;
        all.stats.rescued_chunks += stats.rescued_chunks;
        all.stats.lost_chunks += stats.lost_chunks;
        all.stats.bad_samples += stats.bad_samples;
        if (stats.round_trips.p99_us > all.stats.round_trips.p99_us)
            all.stats.round_trips = stats.round_trips;
        if (stats.device_failure) all.stats.device_failure = stats.device_failure;
        if (engine.backend() == Backend::cpu) all.backend = Backend::cpu;
        if (engine.guarantee() == Guarantee::fade) all.guarantee = Guarantee::fade;
    }
    return all;
}

/// Gathers each row both as words and as members of a JSON object.
class Rows {
public:
    /// `words` has a "{}" for each member. The values are numbers, or names of our own.
    void add(std::string label, std::string words,
             const std::vector<std::pair<std::string, std::string>>& members) {
        for (const auto& [key, value] : members) {
            words.replace(words.find("{}"), 2, value);
            const std::string quote = value.front() >= 'a' ? "\"" : "";
            json_ += (json_.empty() ? "{\"" : ", \"") + key + "\": " + quote + value + quote;
        }
        label.resize(13, ' ');
        text_ += label + words + "\n";
    }

    [[nodiscard]] std::string str(bool json) const { return json ? json_ + "}\n" : text_; }

private:
    std::string text_;
    std::string json_;
};

}  // namespace

void print_report(const Mixer& mixer, const Script& script, const Timing& timing, bool json) {
    using std::to_string;
    const auto [stats, backend, guarantee] = add_up(mixer);
    const MixerConfig& config = mixer.config();
    const auto seconds = [&](Frames frames) {
        return static_cast<double>(frames) / static_cast<double>(config.rate);
    };

    Rows rows;
    rows.add("Tracks", "{}, into {} Hz",
             {{"tracks", to_string(mixer.tracks())}, {"rate", to_string(config.rate)}});
    rows.add("Blocks", "{} frames ({} us), with a latency of {} frames",
             {{"block_frames", to_string(config.engine.block_frames)},
              {"block_us", decimal(1e6 * seconds(config.engine.block_frames), 0)},
              {"latency_frames", to_string(mixer.latency_frames())}});
    rows.add("Back end", "{}", {{"backend", name(backend)}});
    rows.add("Played", "{} s in {} s",
             {{"seconds", decimal(seconds(script.frames), 3)},
              {"wall_seconds", decimal(timing.seconds, 3)}});
    if (const std::vector<float>& times = timing.callbacks_us; !times.empty()) {
        const auto percentile = [&](std::size_t in_1000) {
            return decimal(times[std::min(times.size() * in_1000 / 1000, times.size() - 1)], 0);
        };
        rows.add("Guarantee", "{}",
                 {{"guarantee", guarantee == Guarantee::exact ? "exact" : "fade"}});
        rows.add("Chunks", "{} on time, {} rescued, {} lost",
                 {{"on_time_chunks", to_string(stats.on_time_chunks)},
                  {"rescued_chunks", to_string(stats.rescued_chunks)},
                  {"lost_chunks", to_string(stats.lost_chunks)}});
        rows.add("Callbacks", "{}, of which {} ended late",
                 {{"callbacks", to_string(times.size())},
                  {"late_callbacks", to_string(timing.late_callbacks)}});
        rows.add("Each took", "median {} us, 99% {} us, 99.9% {} us, worst {} us",
                 {{"callback_median_us", percentile(500)},
                  {"callback_p99_us", percentile(990)},
                  {"callback_p999_us", percentile(999)},
                  {"callback_max_us", percentile(1000)}});
        rows.add("Round trip", "median {} us, 99% {} us, worst {} us",
                 {{"round_trip_median_us", decimal(stats.round_trips.median_us, 0)},
                  {"round_trip_p99_us", decimal(stats.round_trips.p99_us, 0)},
                  {"round_trip_max_us", decimal(stats.round_trips.max_us, 0)}});
    }
    print(rows.str(json));
    if (stats.bad_samples > 0)
        warn(counted(stats.bad_samples, "sample") + " not finite or too large, and taken as zero");
    if (stats.device_failure)
        warn(std::string{"the GPU failed, and the CPU took over: "} + stats.device_failure);
}

}  // namespace sincline::host::daw
