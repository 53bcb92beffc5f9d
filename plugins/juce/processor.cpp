#include "plugins/juce/processor.hpp"

#include "plugins/juce/editor.hpp"
#include "plugins/juce/message_thread.hpp"

#include <pluginterfaces/vst/ivsteditcontroller.h>

#include <cmath>

namespace sincline::plugin {
namespace {

/// A view of one of the instance's values.
class HostParameter final : public juce::RangedAudioParameter {
public:
    HostParameter(const ParameterSpec& spec, Parameters& values)
        : RangedAudioParameter{
              // An AU orders them by this, so each release's new ones get a higher one.
              {spec.key, spec.id <= Id::normalize_response ? 1 : 2},
              spec.name,
              juce::AudioProcessorParameterWithIDAttributes{}.withLabel(spec.unit)},
          spec_{spec},
          values_{values} {
        // A list keeps the range from 0 to 1, because JUCE's LV2 labels its choices by their share.
        if (spec.choices.empty()) range_ = {spec.least, spec.most};
    }

    const juce::NormalisableRange<float>& getNormalisableRange() const override { return range_; }
    float getValue() const override { return spec_.share_of(values_.get(spec_.id)); }
    void setValue(float share) override { values_.set(spec_.id, spec_.value_at(share)); }
    float getDefaultValue() const override { return spec_.share_of(spec_.initial); }
    bool isDiscrete() const override { return !spec_.choices.empty(); }
    bool isBoolean() const override { return spec_.choices.size() == 2 && spec_.text(0) == "Off"; }

    int getNumSteps() const override {
        return isDiscrete() ? static_cast<int>(spec_.choices.size())
                            : RangedAudioParameter::getNumSteps();
    }

    juce::String getText(float share, int) const override {
        return juce_text(spec_.text(spec_.value_at(share)));
    }

    float getValueForText(const juce::String& text) const override {
        const auto value = spec_.parse(text.trim().toRawUTF8());
        return value ? spec_.share_of(*value) : getValue();
    }

private:
    const ParameterSpec& spec_;
    Parameters& values_;
    juce::NormalisableRange<float> range_;
};

}  // namespace

PluginProcessor::PluginProcessor()
    : AudioProcessor{BusesProperties{}
                         .withInput("Input", juce::AudioChannelSet::stereo())
                         .withOutput("Output", juce::AudioChannelSet::stereo())},
      message_thread_{carry_message_thread_over_forks(wrapperType)},
      instance_{[this] { announce_latency(); }} {
    for (const ParameterSpec& spec : parameter_specs()) {
        addParameter(new HostParameter{spec, instance_.parameters()});
    }
}

juce::AudioProcessorParameter& PluginProcessor::parameter(Id id) const {
    return *getParameters()[static_cast<int>(id)];
}

void PluginProcessor::setIComponentHandler(Steinberg::FUnknown* host) {
    vst3_host_ = host;
    host_thread_ = std::this_thread::get_id();
}

void PluginProcessor::announce_latency() {
    const auto latency = static_cast<int>(instance_.latency_frames());
    setLatencySamples(latency);
    // On Linux with no window open, JUCE tells a VST3 host later, from a thread of its own. A host
    // that renders at once would use the old latency, so on its own thread it is told now.
    if (std::this_thread::get_id() != host_thread_) return;
    if (std::exchange(told_latency_, latency) == latency) return;
    auto* host = static_cast<Steinberg::Vst::IComponentHandler*>(vst3_host_.get());
    if (host != nullptr && !juce::MessageManager::existsAndIsCurrentThread()) {
        host->restartComponent(Steinberg::Vst::kLatencyChanged);
    }
}

bool PluginProcessor::edit(const std::function<bool(Instance&)>& change) {
    const Values before = instance_.parameters().all();
    if (!change(instance_)) return false;
    for (const ParameterSpec& spec : parameter_specs()) {
        if (instance_.parameters().get(spec.id) == before[spec.id]) continue;
        juce::AudioProcessorParameter& changed = parameter(spec.id);
        changed.beginChangeGesture();
        changed.sendValueChangedMessageToListeners(changed.getValue());
        changed.endChangeGesture();
    }
    updateHostDisplay(ChangeDetails{}.withNonParameterStateChanged(true));
    return true;
}

bool PluginProcessor::isBusesLayoutSupported(const BusesLayout& layout) const {
    const auto mono = juce::AudioChannelSet::mono(), stereo = juce::AudioChannelSet::stereo();
    const auto in = layout.getMainInputChannelSet(), out = layout.getMainOutputChannelSet();
    return (in == mono && out == mono) || ((in == mono || in == stereo) && out == stereo);
}

void PluginProcessor::prepareToPlay(double rate, int block_frames) {
    instance_.prepare({std::llround(rate), block_frames, getTotalNumInputChannels(),
                       getTotalNumOutputChannels()});
}

void PluginProcessor::play(juce::AudioBuffer<float>& audio, const juce::MidiBuffer& midi,
                           bool bypassed) {
    // By its bytes, since a MidiMessage of a long one would allocate.
    for (const juce::MidiMessageMetadata message : midi) {
        constexpr int program_change = 0xC;
        if (message.numBytes == 2 && message.data[0] >> 4 == program_change)
            instance_.request_preset(message.data[1]);
    }
    if (audio.getNumChannels() < std::max(1, getTotalNumOutputChannels())) return;
    const juce::ScopedNoDenormals no_denormals;
    instance_.process(audio.getArrayOfWritePointers(), audio.getNumSamples(),
                      {isNonRealtime(), bypassed});
    // An LV2 host reads it after each block. To tell any other from here would break its rules.
    if (wrapperType == wrapperType_LV2 && isNonRealtime()) announce_latency();
}

juce::AudioProcessorParameter* PluginProcessor::getBypassParameter() const {
    // JUCE's LV2 would overwrite it with the host's own switch in every block.
    return wrapperType == wrapperType_LV2 ? nullptr : &parameter(Id::bypass);
}

void PluginProcessor::getStateInformation(juce::MemoryBlock& state) {
    const std::string bytes = instance_.save();
    state.replaceAll(bytes.data(), bytes.size());
}

void PluginProcessor::setStateInformation(const void* state, int size) {
    const auto count = static_cast<std::size_t>(std::max(size, 0));
    if (!instance_.restore({static_cast<const char*>(state), count})) return;
    for (auto* each : getParameters()) each->sendValueChangedMessageToListeners(each->getValue());
}

juce::AudioProcessorEditor* PluginProcessor::createEditor() {
    return make_editor(*this).release();
}

}  // namespace sincline::plugin

// NOLINTNEXTLINE(readability-identifier-naming): JUCE's wrappers call it.
juce::AudioProcessor* JUCE_CALLTYPE createPluginFilter() {
    return new sincline::plugin::PluginProcessor;
}
