// The plugin's window. Its parts are headers that only editor.cpp includes, because each file that
// includes JUCE is slow to compile.
#pragma once

#include "plugins/juce/processor.hpp"

#include <memory>

namespace sincline::plugin {

[[nodiscard]] std::unique_ptr<juce::AudioProcessorEditor> make_editor(PluginProcessor& processor);

}  // namespace sincline::plugin
