#include "plugins/juce/processor.hpp"

#include "plugins/juce/editor.hpp"

#include <cmath>

namespace sincline::plugin {
namespace {

/// A view of one of the instance's values.
class HostParameter final : public juce::RangedAudioParameter {
public:
    HostParameter(const ParameterSpec& spec, Parameters& values)
        : RangedAudioParameter{
              {spec.key, 1},
              spec.name,
              juce::AudioProcessorParameterWithIDAttributes{}.withLabel(spec.unit)},
          spec_{spec},
          values_{values},
          range_{spec.least, spec.most, spec.choices.empty() ? 0.0F : 1.0F} {}

    const juce::NormalisableRange<float>& getNormalisableRange() const override { return range_; }
    float getValue() const override { return convertTo0to1(values_.get(spec_.id)); }
    void setValue(float share) override { values_.set(spec_.id, convertFrom0to1(share)); }
    float getDefaultValue() const override { return convertTo0to1(spec_.initial); }
    bool isDiscrete() const override { return !spec_.choices.empty(); }
    bool isBoolean() const override { return spec_.id == Id::bypass || spec_.id == Id::normalize; }

    juce::String getText(float share, int) const override {
        return juce_text(spec_.text(convertFrom0to1(share)));
    }

    float getValueForText(const juce::String& text) const override {
        const auto value = spec_.parse(text.trim().toRawUTF8());
        return value ? convertTo0to1(*value) : getValue();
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
      instance_{[this] { setLatencySamples(static_cast<int>(instance_.latency_frames())); }} {
    for (const ParameterSpec& spec : parameter_specs()) {
        addParameter(new HostParameter{spec, instance_.parameters()});
    }
}

juce::RangedAudioParameter& PluginProcessor::parameter(Id id) const {
    return *static_cast<HostParameter*>(getParameters()[static_cast<int>(id)]);
}

void PluginProcessor::gear_changed(bool changed) {
    if (changed) updateHostDisplay(ChangeDetails{}.withNonParameterStateChanged(true));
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

void PluginProcessor::processBlock(juce::AudioBuffer<float>& audio, juce::MidiBuffer&) {
    if (audio.getNumChannels() < std::max(1, getTotalNumOutputChannels())) return;
    const juce::ScopedNoDenormals no_denormals;
    instance_.process(audio.getArrayOfWritePointers(), audio.getNumSamples(), isNonRealtime());
}

juce::AudioProcessorParameter* PluginProcessor::getBypassParameter() const {
    return &parameter(Id::bypass);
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
