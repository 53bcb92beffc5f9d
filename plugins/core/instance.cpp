#include "plugins/core/instance.hpp"

#include "host/io/console.hpp"
#include "plugins/core/folders.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr std::chrono::milliseconds poll_period{25};

std::string cause_of(const std::exception& error) {
    return dynamic_cast<const std::bad_alloc*>(&error) ? "there is not enough memory"
                                                       : error.what();
}

/// The message after the path that it may begin with, which the editor has no room for.
std::string without_path(std::string message, const std::string& path) {
    if (message.starts_with(path + ": ")) message.erase(0, path.size() + 2);
    return message.starts_with("is ") || message.starts_with("has ") ? "it " + message : message;
}

std::string file_name(const std::string& path) {
    return std::filesystem::path{path}.filename().string();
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
    std::list<Renderer> retired;  // destroyed without shown_, as that may wait for a GPU
    const std::scoped_lock lock{shown_};
    for (auto next = renderers_.begin(); next != renderers_.end();) {
        const auto renderer = next++;
        if (renderer->retired()) retired.splice(retired.end(), renderers_, renderer);
    }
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
    const RendererSettings settings = RendererSettings::of(format, parameters_, files_);
    const Values values = parameters_.all();
    const std::uint32_t generation = parameters_.generation();
    lock.unlock();
    // Files that play on after a failure must not get the gains that were meant for other files.
    const auto follow_generation = [&](Renderer& renderer) {
        const LoadedFiles& files = renderer.settings().files;
        if (files == settings.files || files == LoadedFiles{}) renderer.generation = generation;
    };
    if (settings == tried_) {
        follow_generation(*latest_);
        return;
    }

    std::string trouble;
    std::list<Renderer> made;
    try {
        // After a setting that failed, the one before it may still be playing.
        if (latest_ == nullptr || latest_->settings() != settings)
            made.emplace_back(settings, values);
    } catch (const std::exception& error) {
        trouble = "These settings cannot be played: " + cause_of(error);
        if (latest_ == nullptr || latest_->settings().format != format) {
            made.emplace_back(RendererSettings{.format = format}, values);
        }
    }

    // All at once, so that the child of a fork has all of the change or none.
    lock.lock();
    const bool is_new = !made.empty();
    if (is_new) latest_ = &made.front();
    renderers_.splice(renderers_.end(), made);
    tried_ = settings;
    build_trouble_ = std::move(trouble);
    follow_generation(*latest_);
    latency_frames_ = latest_->engine().latency_frames();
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

bool Instance::load(Slot slot, const std::string& path) {
    LoadedFiles read;
    std::string trouble;
    try {
        std::string warning;
        if (slot == Slot::model) {
            read.model = read_model(path);
            const std::vector<std::string>& warnings = read.model->amp.info().warnings;
            if (!warnings.empty()) warning = warnings.front();
        } else {
            read.response = read_response(path);
            warning = read.response->warning;
        }
        if (!warning.empty()) {
            trouble = file_name(path) + " was loaded, but " + without_path(warning, path);
        }
    } catch (const std::exception& error) {
        trouble = file_name(path) + " was not loaded: " + without_path(cause_of(error), path);
    }
    remember_folders(read);
    const std::scoped_lock lock{shown_};
    set_trouble(std::move(trouble));
    if (read != LoadedFiles{}) refused_state_.clear();
    if (read.model) files_.model = read.model;
    if (read.response) files_.response = read.response;
    tried_paths_[static_cast<int>(slot)].clear();
    wake_.notify_one();
    return read != LoadedFiles{};
}

bool Instance::step(Slot slot, bool forward) {
    std::string& tried = tried_paths_[static_cast<int>(slot)];
    std::unique_lock lock{shown_};
    const LoadedFiles files = files_;
    std::string path = tried;
    lock.unlock();
    if (files.path(slot).empty()) return false;
    try {
        if (path.empty()) path = locate(files, slot);
        if (path.empty()) throw Error{"its folder is not known. Load a file from it."};
        path = neighbour(slot, path, forward);
    } catch (const std::exception& error) {
        lock.lock();
        set_trouble("There is no file beside " + files.name(slot) + ": " + cause_of(error));
        return false;
    }
    if (load(slot, path)) return true;
    lock.lock();
    tried = path;
    return false;
}

bool Instance::clear(Slot slot) {
    const std::scoped_lock lock{shown_};
    const LoadedFiles before = files_;
    slot == Slot::model ? files_.model.reset() : files_.response.reset();
    tried_paths_[static_cast<int>(slot)].clear();
    trouble_.clear();
    wake_.notify_one();
    return files_ != before;
}

std::string Instance::save() const {
    if (const std::scoped_lock lock{shown_}; !refused_state_.empty()) return refused_state_;
    return encode(state());
}

State Instance::state() const {
    const std::scoped_lock lock{shown_};
    return {parameters_.all(), files_, editor_width};
}

bool Instance::restore(std::string_view state) {
    try {
        const State stored = decode(state);
        remember_folders(stored.files);
        const std::scoped_lock lock{shown_};
        parameters_.set_all(stored.values);
        files_ = stored.files;
        editor_width = stored.editor_width;
        tried_paths_ = {};
        trouble_.clear();
        refused_state_.clear();
    } catch (const std::exception& error) {
        const std::scoped_lock lock{shown_};
        // A bad preset must not replace a rig in use. Settings that have not played are no such
        // rig, as a host that opens a project may set them before the state.
        const bool in_use =
            files_ != LoadedFiles{} || (has_played_ && parameters_.all() != initial_values());
        if (!state.empty() && (!in_use || !refused_state_.empty())) refused_state_ = state;
        const bool keeps = !refused_state_.empty();
        set_trouble("The saved state was not loaded: " + cause_of(error) +
                    (keeps ? ". The project keeps it until you load a file or a preset." : ""));
        return false;
    }
    update();
    announce();  // A host asks for the latency next.
    return true;
}

Status Instance::status() const {
    const std::scoped_lock lock{shown_};
    Status status{.files = files_, .trouble = lasting_trouble()};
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
        status.latency_frames = engine.latency_frames();
        status.load = player_.load();
        status.rescued_blocks = stats.rescued_chunks;
        status.lost_blocks = stats.lost_chunks;
        if (const auto played = latest_->settings().single_input;
            played && !player_.has_sound(*played) && player_.has_sound(1 - *played)) {
            status.better_input = *played == 0 ? Input::right : Input::left;
        }
    }
    status.trouble = host::printable(status.trouble);
    return status;
}

}  // namespace sincline::plugin
