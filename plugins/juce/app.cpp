// The standalone app. JUCE's own saves the rig only when its window is closed.
#include "host/os/process.hpp"
#include "plugins/core/state.hpp"
#include "plugins/juce/processor.hpp"

#include <juce_audio_utils/juce_audio_utils.h>

// It needs the others first.
#include <juce_audio_plugin_client/Standalone/juce_StandaloneFilterWindow.h>

#include <cstdio>

namespace sincline::plugin {
namespace {

constinit std::atomic<bool> quitting{false};

class App final : public juce::JUCEApplication, private juce::Timer {
public:
    const juce::String getApplicationName() override { return "Sincline"; }
    const juce::String getApplicationVersion() override { return SINCLINE_APP_VERSION; }

    void initialise(const juce::String&) override {
        host::os::on_stop_request([] { quitting = true; });
        if (juce::Desktop::getInstance().isHeadless()) {
            std::fputs("Sincline: there is no display to open a window on\n", stderr);
            setApplicationReturnValue(1);
            quit();
            return;
        }
        juce::PropertiesFile::Options options;
        options.applicationName = getApplicationName();
        options.filenameSuffix = ".settings";
        options.osxLibrarySubFolder = "Application Support";
#if JUCE_LINUX
        options.folderName = "~/.config";
#endif
        settings_ = std::make_unique<juce::PropertiesFile>(options);
        const juce::Colour colour = juce::LookAndFeel::getDefaultLookAndFeel().findColour(
            juce::ResizableWindow::backgroundColourId);
        // It listens to every MIDI input, so that a foot controller only needs plugging in.
        window_ = std::make_unique<juce::StandaloneFilterWindow>(
            getApplicationName(), colour, settings_.get(), false, juce::String{}, nullptr,
            juce::Array<juce::StandalonePluginHolder::PluginInOuts>{}, true);
        window_->setVisible(true);
        startTimer(250);
    }

    void systemRequestedQuit() override {
        // A dialog needs a turn of the loop to close, so the timer tries again.
        quitting = true;
        if (!juce::ModalComponentManager::getInstance()->cancelAllModalComponents()) quit();
    }

    void shutdown() override {
        stopTimer();
        if (window_) save();
        window_.reset();
        settings_.reset();
    }

private:
    [[nodiscard]] State rig() const {
        return static_cast<PluginProcessor*>(window_->getAudioProcessor())->instance().state();
    }

    void save() {
        window_->getPluginHolder()->savePluginState();
        settings_->saveIfNeeded();
    }

    /// A change is saved once it has come to rest, since a logout or a crash may give no warning.
    void timerCallback() override {
        if (quitting) systemRequestedQuit();
        const State now = rig();
        if (std::exchange(seen_, now) == now && std::exchange(saved_, now) != now) save();
    }

    std::unique_ptr<juce::PropertiesFile> settings_;
    std::unique_ptr<juce::StandaloneFilterWindow> window_;
    State seen_, saved_;
};

}  // namespace
}  // namespace sincline::plugin

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage): JUCE's main() calls it.
juce::JUCEApplicationBase* juce_CreateApplication() {
    return new sincline::plugin::App;
}
