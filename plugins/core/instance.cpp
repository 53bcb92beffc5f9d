#include "plugins/core/instance.hpp"

#include "host/io/console.hpp"

#include <algorithm>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr std::chrono::milliseconds poll_period{25};

template <class T, class Test>
void move_if(std::list<T>& from, std::list<T>& to, Test test) {
    for (auto next = from.begin(); next != from.end();) {
        if (const auto each = next++; test(*each)) to.splice(to.end(), from, each);
    }
}

}  // namespace

void Instance::prepare(Format format) {
    format.rate = std::clamp<std::int64_t>(format.rate, 1, max_rate);
    format.block_frames = std::clamp<Frames>(format.block_frames, 1, max_block_frames);
    format.inputs = std::clamp(format.inputs, 1, most_channels);
    format.outputs = std::clamp(format.outputs, format.inputs, most_channels);
    {
        const std::scoped_lock lock{building_};
        format_ = format;
        build_if_changed();
        player_.start(*latest_);
        if (!watcher_.joinable()) watcher_ = std::thread{[this] { watch(); }};
    }
    announce();
}

void Instance::release() {
    if (!watcher_.joinable()) return;
    {
        const std::scoped_lock lock{shown_};
        stopping_ = true;
    }
    wake_.notify_one();
    watcher_.join();
    const std::scoped_lock lock{building_, shown_};
    stopping_ = false;
    format_.reset();
}

void Instance::restart_in_child() noexcept {
    shown_.unlock();
    announcing_.unlock();
    if (!watcher_.joinable()) return;
    // The parent's watcher may have been building or waiting, and so none of these can be used or
    // destroyed. A renderer that it had begun is begun again.
    std::construct_at(&building_);
    std::construct_at(&wake_);
    std::construct_at(&watcher_);
    try {
        watcher_ = std::thread{[this] { watch(); }};
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The next prepare() tries again.
    }
}

void Instance::watch() {
    std::unique_lock lock{shown_};
    while (!stopping_) {
        wake_.wait_for(lock, poll_period);
        if (stopping_) return;
        lock.unlock();
        load_requested_preset();
        update();
        {
            const std::scoped_lock announcing{announcing_};
            announce();
        }
        lock.lock();
    }
}

void Instance::update() noexcept try {
    const std::scoped_lock building{building_};
    build_if_changed();
    // These are destroyed without shown_, as that may wait for a GPU.
    std::list<Renderer> retired;
    std::list<std::shared_ptr<OutputStage>> silent;
    const std::scoped_lock lock{shown_};
    move_if(renderers_, retired, [](const Renderer& renderer) { return renderer.retired(); });
    move_if(outputs_, silent,
            [](const auto& stage) { return stage.use_count() == 1 && !stage->is_playing; });
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Not even a message could be made. The sound goes on.
}

void Instance::announce() noexcept try {
    announce_();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The watcher tries again.
}

void Instance::build_if_changed() {
    if (!format_) return;
    const Format format = *format_;
    std::unique_lock lock{shown_};
    const Values values = parameters_.all();
    RendererSettings settings = RendererSettings::of(format, values, files_);
    const std::uint32_t generation = settings.generation = parameters_.generation();
    lock.unlock();
    if (settings == tried_) return;

    std::string trouble;
    std::list<Renderer> made;
    // Another generation's gains must not meet the tail of this one's room.
    const bool shares_output = latest_ != nullptr && latest_->output()->generation == generation;
    const auto before = shares_output ? latest_->output() : nullptr;
    try {
        // After a setting that failed, the one before it may still be playing.
        if (latest_ == nullptr || latest_->settings() != settings)
            made.emplace_back(settings, values, before);
    } catch (const std::exception& error) {
        trouble = "These settings cannot be played: " + cause_of(error);
        if (latest_ == nullptr || latest_->settings().format != format) {
            made.emplace_back(RendererSettings{.format = format}, values, nullptr);
        }
    }

    std::list<std::shared_ptr<OutputStage>> made_output;
    if (!made.empty() && made.front().output() != before)
        made_output.push_back(made.front().output());

    // All at once, so that the child of a fork has all of the change or none.
    lock.lock();
    const bool is_new = !made.empty();
    if (is_new) latest_ = &made.front();
    renderers_.splice(renderers_.end(), made);
    outputs_.splice(outputs_.end(), made_output);
    tried_ = settings;
    build_trouble_ = std::move(trouble);
    // Files that play on after a failure must not get the gains that were meant for other files.
    if (const LoadedFiles& files = latest_->settings().files;
        files == settings.files || files == LoadedFiles{}) {
        latest_->rig().generation = latest_->output()->generation = generation;
    }
    latency_frames_ = latest_->latency_frames();
    tail_seconds_ = latest_->tail_seconds();
    if (is_new) player_.offer(*latest_);
}

void Instance::process(float* const* planes, Frames frames, BlockMode mode) noexcept {
    if (mode.offline) update();
    if (frames > 0) has_played_.store(true, std::memory_order_relaxed);
    player_.process(planes, frames, mode);
}

void Instance::set_trouble(std::string trouble) {
    trouble_ = std::move(trouble);
    covered_trouble_ = lasting_trouble();
}

std::string Instance::lasting_trouble() const {
    if (!build_trouble_.empty() || latest_ == nullptr) return build_trouble_;
    const char* failure = latest_->engine().stats().device_failure;
    if (!latest_->notice().empty() || failure == nullptr) return latest_->notice();
    return std::string{"The CPU is playing instead. The GPU failed: "} + failure;
}

std::string Instance::save() const {
    if (const std::scoped_lock lock{shown_}; !refused_state_.empty()) return refused_state_;
    return encode(state());
}

State Instance::state() const {
    const std::scoped_lock lock{shown_};
    return state_now();
}

State Instance::state_now() const {
    return {{parameters_.all(), files_, preset_}, editor_width, other_side_, is_side_b_};
}

Status Instance::status() const {
    const std::scoped_lock lock{shown_};
    const State state = state_now();
    Status status{.sound = state,
                  .is_side_b = is_side_b_,
                  .can_undo = history_.can_undo(state),
                  .can_redo = history_.can_redo(state),
                  .trouble = lasting_trouble()};
    const bool is_older = status.trouble.empty() || status.trouble == covered_trouble_;
    if (is_older && !trouble_.empty()) status.trouble = trouble_;
    if (latest_ != nullptr) {
        const Engine& engine = latest_->engine();
        const EngineStats stats = engine.stats();
        status.prepared = true;
        status.backend = engine.backend();
        status.host_rate = latest_->settings().format.rate;
        status.rate = latest_->chain().rate;
        status.cut_off_hz = latest_->chain().cut_off_hz;
        status.latency_frames = latest_->latency_frames();
        status.load = player_.load();
        status.rescued_blocks = stats.rescued_chunks;
        status.lost_blocks = stats.lost_chunks;
        status.single_input = latest_->settings().single_input;
        if (const auto played = status.single_input;
            played && !player_.has_sound(*played) && player_.has_sound(1 - *played)) {
            status.better_input = *played == 0 ? Input::right : Input::left;
        }
    }
    status.trouble = host::printable(status.trouble);
    return status;
}

}  // namespace sincline::plugin
