// One instance of the plugin, apart from its format and its editor.
//
// A thread of its own watches the parameters and the files, prepares a renderer whenever they need
// another, and offers it to the player. It polls, because a parameter may be set on the audio
// thread. No call throws for a bad file, state or setting: the sound stays, and status() says why.
// It all works on in the child of a fork().
#pragma once

#include "plugins/core/fork_hooks.hpp"
#include "plugins/core/history.hpp"
#include "plugins/core/player.hpp"
#include "plugins/core/status.hpp"

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace sincline::plugin {

class Instance {
public:
    /// [control] `announce` is called, on any thread but never from process(), whenever the latency
    /// may have changed.
    explicit Instance(std::function<void()> announce) : announce_{std::move(announce)} {}
    ~Instance() { release(); }
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;

    /// [control] Starts a new stream. Neither call may overlap process().
    void prepare(Format format);

    /// [control] Stops preparing renderers. It keeps the last, since hosts release and prepare
    /// again whenever the latency changes.
    void release();

    /// [audio] As Player::process(). Offline, it first prepares what has changed, and so may wait.
    void process(float* const* planes, Frames frames, BlockMode mode) noexcept;

    /// [any]
    void reset() noexcept { player_.reset(); }

    // These are [control], and say whether they changed anything. They are in edits.cpp.

    bool load(Slot slot, const std::string& path);
    bool step(Slot slot, bool forward);
    bool clear(Slot slot);  ///< For Slot::preset, the whole sound goes back to its defaults.
    bool save_preset(const std::string& path);
    bool switch_side();  ///< Of A/B. The other begins as a copy.
    bool copy_to_other_side();
    bool undo();
    bool redo();
    bool restore(std::string_view state);  ///< From the host. It cannot be undone.

    /// [control] Makes the change of parameters that follows a step for undo().
    void begin_edit();

    /// [any] Soon loads that preset of the presets' folder, counting from 0.
    void request_preset(int number) noexcept { requested_preset_ = number; }

    /// [control] A state that was refused comes back as it came, until something is loaded.
    [[nodiscard]] std::string save() const;

    [[nodiscard]] State state() const;    ///< [control]
    [[nodiscard]] Status status() const;  ///< [control] It never waits for a renderer.

    // The rest is [any].

    [[nodiscard]] Frames latency_frames() const noexcept { return latency_frames_; }
    [[nodiscard]] double tail_seconds() const noexcept { return tail_seconds_; }
    [[nodiscard]] Parameters& parameters() noexcept { return parameters_; }
    [[nodiscard]] Scope& scope() noexcept { return *scope_; }

    std::atomic<int> editor_width{0};

private:
    void watch();
    void update() noexcept;
    void announce() noexcept;
    void build_if_changed();
    void restart_in_child() noexcept;

    void load_requested_preset() noexcept;

    // These need shown_.
    [[nodiscard]] State state_now() const;
    void set_sound(const Sound& sound, Role last_role = Role::sound);  ///< And the roles before it.
    bool go_to(const std::optional<State>& state);
    void set_trouble(std::string trouble);
    [[nodiscard]] std::string lasting_trouble() const;

    std::function<void()> announce_;
    Parameters parameters_;
    std::unique_ptr<Scope> scope_ = std::make_unique<Scope>();
    Player player_{parameters_, *scope_};
    std::atomic<Frames> latency_frames_{0};
    std::atomic<double> tail_seconds_{0};

    std::atomic<bool> has_played_{false};
    std::atomic<int> requested_preset_{-1};

    std::mutex announcing_;  // by the watcher, so that a fork finds it outside the host's code
    std::mutex building_;    // held for long, and taken first
    std::optional<Format> format_;                     // nothing while released
    std::optional<RendererSettings> tried_;            // written under both locks
    std::list<Renderer> renderers_;                    // likewise
    std::list<std::shared_ptr<OutputStage>> outputs_;  // likewise

    mutable std::mutex shown_;  // held briefly, and across a fork
    LoadedFiles files_;
    std::string preset_;
    std::optional<Sound> other_side_;
    bool is_side_b_ = false;
    History history_;
    std::array<std::string, all_slots.size()> tried_paths_;  // so that stepping passes a bad file
    std::string trouble_, build_trouble_;
    std::string covered_trouble_;  // the lasting one that trouble_ came after, and so may hide
    std::string refused_state_;    // saved in place of our own, so that a project does not lose it
    Renderer* latest_ = nullptr;   // written under both locks
    bool stopping_ = false;

    std::condition_variable wake_;
    std::thread watcher_;
    ForkHooks fork_hooks_{{[this] { announcing_.lock(), shown_.lock(); },
                           [this] { shown_.unlock(), announcing_.unlock(); },
                           [this] { restart_in_child(); }}};
};

}  // namespace sincline::plugin
