#include "plugins/juce/message_thread.hpp"

#include "plugins/core/fork_hooks.hpp"

#if JUCE_LINUX

#if __has_include(<juce_audio_plugin_client/detail/juce_LinuxMessageThread.h>)
#include <juce_audio_plugin_client/detail/juce_LinuxMessageThread.h>
using JuceMessageThread = juce::detail::MessageThread;
#else
#include <juce_audio_plugin_client/utility/juce_LinuxMessageThread.h>
using JuceMessageThread = juce::MessageThread;
#endif

namespace sincline::plugin {
namespace {

using juce::MessageManager;

/// The thread may be inside the host, and waiting for the one that forks.
constexpr int patience_ms = 2000;

class ForkGuard {
    /// Holds the thread inside a message, where it has none of JUCE's locks.
    struct Pause final : MessageManager::MessageBase {
        void messageCallback() override {
            begun.signal();
            over.wait();
        }

        juce::WaitableEvent begun, over;
    };

    /// What keeps JUCE and its thread from shutting down.
    struct Hold {
        juce::ScopedJuceInitialiser_GUI library;
        juce::SharedResourcePointer<JuceMessageThread> thread;
    };

    void pause() {
        // A loop that the host drives is the host's to mend. From inside ours, only JUCE forks, to
        // run a program.
        if (!hold_.thread->isRunning() || MessageManager::existsAndIsLockedByCurrentThread())
            return;
        pause_ = new Pause;
        if (pause_->post()) pause_->begun.wait(patience_ms);
    }

    void resume() {
        if (pause_ != nullptr) std::exchange(pause_, nullptr)->over.signal();
    }

    void restart() {
        if (pause_ == nullptr) return;
        // Neither is ever freed: the parent's thread seems still to wait for the pause, and
        // shutting JUCE down would close the parent's connection to the display.
        pause_->incReferenceCount();
        pause_ = nullptr;
        [[maybe_unused]] static const Hold* const for_ever = new Hold;

        // The old loop listens to sockets that the parent shares, and each would take the other's
        // messages.
        MessageManager::deleteInstance();
        MessageManager::getInstance();

        // In place, since the wrappers point to it. The old one cannot be stopped.
        std::construct_at(&hold_.thread.get());
    }

    Hold hold_;
    juce::ReferenceCountedObjectPtr<Pause> pause_;
    ForkHooks hooks_{{[this] { pause(); }, [this] { resume(); }, [this] { restart(); }}};
};

}  // namespace

std::shared_ptr<void> carry_message_thread_over_forks(juce::AudioProcessor::WrapperType wrapper) {
    using juce::AudioProcessor;
    // The program that describes the LV2 makes one too, and is its own message thread.
    const bool has_thread =
        wrapper == AudioProcessor::wrapperType_VST3 ||
        (wrapper == AudioProcessor::wrapperType_LV2 && !MessageManager::existsAndIsCurrentThread());
    return has_thread ? std::make_shared<juce::SharedResourcePointer<ForkGuard>>() : nullptr;
}

}  // namespace sincline::plugin

#else

std::shared_ptr<void> sincline::plugin::carry_message_thread_over_forks(
    juce::AudioProcessor::WrapperType) {
    return nullptr;
}

#endif
