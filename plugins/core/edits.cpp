// What the user does to an instance: files, presets, A/B and undo.
#include "plugins/core/folders.hpp"
#include "plugins/core/instance.hpp"

#include "host/io/console.hpp"
#include "host/os/paths.hpp"

#include <filesystem>
#include <utility>

namespace sincline::plugin {
namespace {

/// The message after the path that it may begin with, which the editor has no room for.
std::string without_path(std::string message, const std::string& path) {
    if (message.starts_with(path + ": ")) message.erase(0, path.size() + 2);
    return message.starts_with("is ") || message.starts_with("has ") ? "it " + message : message;
}

std::string file_name(const std::string& path) {
    return std::filesystem::path{path}.filename().string();
}

/// Only that slot of the result counts, unless it is the preset. Throws Error.
Sound read(Slot slot, const std::string& path, std::string& warning) {
    if (slot == Slot::preset) return read_preset(path);
    Sound sound;
    if (holds_model(slot)) {
        const AmpInfo& info = (sound.files.model(slot) = read_model(path))->amp.info();
        if (!info.warnings.empty()) warning = info.warnings.front();
    } else {
        warning = (sound.files.response(slot) = read_response(path))->warning;
    }
    return sound;
}

}  // namespace

void Instance::set_sound(const Sound& sound, Role last_role) {
    const Values before = parameters_.all();
    Values values = before;
    values.take(Role::sound, sound.values);
    const bool is_new_sound = values != before || sound.files != files_;
    for (const Role role : {Role::setup, Role::momentary}) {
        if (role <= last_role) values.take(role, sound.values);
    }
    if (is_new_sound) parameters_.begin_generation();
    parameters_.set_all(values);
    files_ = sound.files;
    preset_ = sound.preset;
    tried_paths_ = {};
    wake_.notify_one();
}

bool Instance::load(Slot slot, const std::string& path) {
    std::string warning, trouble;
    std::optional<Sound> loaded;
    try {
        loaded = read(slot, path, warning);
        remember_folders(*loaded);
        if (!warning.empty())
            trouble = file_name(path) + " was loaded, but " + without_path(warning, path);
    } catch (const std::exception& error) {
        trouble = file_name(path) + " was not loaded: " + without_path(cause_of(error), path);
    }
    const std::scoped_lock lock{shown_};
    set_trouble(std::move(trouble));
    tried_paths_[index_of(slot)].clear();
    if (!loaded) return false;
    history_.record(state_now(), slot);
    refused_state_.clear();
    slot == Slot::preset ? set_sound(*loaded) : files_.take(slot, loaded->files);
    wake_.notify_one();
    return true;
}

bool Instance::step(Slot slot, bool forward) {
    std::string& tried = tried_paths_[index_of(slot)];
    std::unique_lock lock{shown_};
    const Sound sound = state_now();
    std::string path = tried;
    lock.unlock();
    if (path.empty() && sound.path(slot).empty()) {
        const std::vector<std::string> files = files_in(folder_of(sound, slot), slot);
        if (files.empty()) return false;
        path = forward ? files.front() : files.back();
    } else {
        try {
            if (path.empty()) path = locate(sound, slot);
            if (path.empty()) throw Error{"its folder is not known. Load a file from it."};
            path = neighbour(slot, path, forward);
        } catch (const std::exception& error) {
            lock.lock();
            set_trouble("There is no file beside " +
                        file_name(path.empty() ? sound.path(slot) : path) + ": " + cause_of(error));
            return false;
        }
    }
    if (load(slot, path)) return true;
    lock.lock();
    tried = path;
    return false;
}

bool Instance::clear(Slot slot) {
    const std::scoped_lock lock{shown_};
    const State before = state_now();
    history_.record(before);
    slot == Slot::preset ? set_sound({}) : files_.take(slot, {});
    tried_paths_[index_of(slot)].clear();
    trouble_.clear();
    wake_.notify_one();
    return state_now() != before;
}

bool Instance::save_preset(const std::string& path) {
    Sound sound = state();
    try {
        sound.preset = host::os::absolute(path).string();
        write_preset(sound.preset, sound);
    } catch (const std::exception& error) {
        const std::scoped_lock lock{shown_};
        set_trouble(file_name(path) +
                    " was not saved: " + without_path(cause_of(error), sound.preset));
        return false;
    }
    remember_folders(sound);
    const std::scoped_lock lock{shown_};
    preset_ = sound.preset;
    tried_paths_[index_of(Slot::preset)].clear();
    trouble_.clear();
    return true;
}

void Instance::load_requested_preset() noexcept try {
    const int number = requested_preset_.exchange(-1);
    if (number < 0) return;
    const auto presets = files_in(folder_of(state(), Slot::preset), Slot::preset);
    if (number < std::ssize(presets)) {
        load(Slot::preset, presets[number]);
    } else {
        const std::scoped_lock lock{shown_};
        set_trouble("There is no preset " + std::to_string(number + 1) + ": the folder has " +
                    host::counted(std::ssize(presets), "preset"));
    }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Not even a message could be made. The sound goes on.
}

bool Instance::switch_side() {
    const std::scoped_lock lock{shown_};
    const State before = state_now();
    history_.record(before);
    if (other_side_) set_sound(*other_side_);
    other_side_ = before;
    is_side_b_ = !is_side_b_;
    return true;
}

bool Instance::copy_to_other_side() {
    const std::scoped_lock lock{shown_};
    history_.record(state_now());
    other_side_ = state_now();
    return true;
}

void Instance::begin_edit() {
    const std::scoped_lock lock{shown_};
    history_.record(state_now());
}

bool Instance::go_to(const std::optional<State>& state) {
    if (!state) return false;
    set_sound(*state, Role::setup);
    other_side_ = state->other;
    is_side_b_ = state->is_side_b;
    trouble_.clear();
    return true;
}

bool Instance::undo() {
    const std::scoped_lock lock{shown_};
    return go_to(history_.undo(state_now()));
}

bool Instance::redo() {
    const std::scoped_lock lock{shown_};
    return go_to(history_.redo(state_now()));
}

bool Instance::restore(std::string_view state) {
    try {
        const State stored = decode(state);
        remember_folders(stored);
        const std::scoped_lock lock{shown_};
        set_sound(stored, Role::momentary);
        other_side_ = stored.other;
        is_side_b_ = stored.is_side_b;
        history_ = {};
        editor_width = stored.editor_width;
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

}  // namespace sincline::plugin
