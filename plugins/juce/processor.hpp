// The plugin as JUCE's wrappers see it. Instance does the work.
#pragma once

#include "plugins/core/instance.hpp"

#include <juce_audio_processors/juce_audio_processors.h>
#include <pluginterfaces/base/smartpointer.h>

namespace sincline::plugin {

[[nodiscard]] inline juce::String juce_text(const std::string& utf8) {
    return juce::String::fromUTF8(utf8.c_str());
}

class PluginProcessor final : public juce::AudioProcessor, public juce::VST3ClientExtensions {
public:
    PluginProcessor();

    [[nodiscard]] Instance& instance() noexcept { return instance_; }
    [[nodiscard]] juce::AudioProcessorParameter& parameter(Id id) const;

    /// Makes a change to the instance, which says whether it changed anything, and tells the host.
    bool edit(const std::function<bool(Instance&)>& change);

    bool isBusesLayoutSupported(const BusesLayout& layout) const override;
    void prepareToPlay(double rate, int block_frames) override;
    void releaseResources() override { instance_.release(); }
    void reset() override { instance_.reset(); }
    void processBlock(juce::AudioBuffer<float>& audio, juce::MidiBuffer& midi) override {
        play(audio, midi, false);
    }
    void processBlockBypassed(juce::AudioBuffer<float>& audio, juce::MidiBuffer& midi) override {
        play(audio, midi, true);
    }
    using AudioProcessor::processBlock;
    using AudioProcessor::processBlockBypassed;
    double getTailLengthSeconds() const override { return instance_.tail_seconds(); }
    juce::AudioProcessorParameter* getBypassParameter() const override;

    void getStateInformation(juce::MemoryBlock& state) override;
    void setStateInformation(const void* state, int size) override;

    bool hasEditor() const override { return true; }
    juce::AudioProcessorEditor* createEditor() override;

    const juce::String getName() const override { return "Sincline"; }
    bool acceptsMidi() const override { return wrapperType == wrapperType_Standalone; }
    bool producesMidi() const override { return false; }
    int getNumPrograms() override { return 1; }
    int getCurrentProgram() override { return 0; }
    void setCurrentProgram(int) override {}
    const juce::String getProgramName(int) override { return "Default"; }
    void changeProgramName(int, const juce::String&) override {}

    void setIComponentHandler(Steinberg::FUnknown* host) override;

private:
    void play(juce::AudioBuffer<float>& audio, const juce::MidiBuffer& midi, bool bypassed);
    void announce_latency();

    std::shared_ptr<void> message_thread_;
    std::atomic<std::thread::id> host_thread_{};
    Steinberg::IPtr<Steinberg::FUnknown> vst3_host_;  // on host_thread_ alone
    int told_latency_ = 0;                            // likewise
    Instance instance_;
};

}  // namespace sincline::plugin
