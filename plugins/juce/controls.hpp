// A labelled control for each kind of parameter. They poll: a listener would be called on the audio
// thread, and JUCE's attachments post a message from there.
#pragma once

#include "plugins/juce/look.hpp"
#include "plugins/juce/processor.hpp"

namespace sincline::plugin {

class Control : public juce::Component {
public:
    /// Shows the parameter's value.
    void refresh() { show(values_.get(spec_.id)); }

    void set_at_once(float value) {
        parameter_.beginChangeGesture();
        set(value);
        parameter_.endChangeGesture();
    }

protected:
    Control(PluginProcessor& processor, Id id)
        : spec_{spec_of(id)},
          parameter_{processor.parameter(id)},
          values_{processor.instance().parameters()} {}

    template <class Widget>
    void adopt(Widget& widget) {
        widget.setTitle(spec_.name);
        widget.setTooltip(spec_.help);
        widget.setWantsKeyboardFocus(true);
        addAndMakeVisible(widget);
    }

    void set(float value) { parameter_.setValueNotifyingHost(spec_.share_of(value)); }

    void draw_name(juce::Graphics& g, juce::Justification side) const {
        draw_caption(g, spec_.name, getLocalBounds().toFloat().withHeight(name_height), side);
    }

    [[nodiscard]] const ParameterSpec& spec() const noexcept { return spec_; }
    [[nodiscard]] juce::AudioProcessorParameter& parameter() const noexcept { return parameter_; }

    static constexpr int name_height = 18;

private:
    virtual void show(float value) = 0;
    void focusOfChildComponentChanged(FocusChangeType) override { repaint(); }

    const ParameterSpec& spec_;
    juce::AudioProcessorParameter& parameter_;
    const Parameters& values_;
};

class Knob final : public Control {
public:
    Knob(PluginProcessor& processor, Id id) : Control{processor, id} {
        slider_.setRange(spec().least, spec().most, spec().least < 0 ? 0.1 : 1);
        slider_.setDoubleClickReturnValue(true, spec().initial);
        slider_.setTextBoxStyle(juce::Slider::TextBoxBelow, false, 76, 20);
        slider_.textFromValueFunction = [this](double value) {
            const juce::String unit = spec().unit;
            return juce_text(spec().text(static_cast<float>(value))) + (unit == "%" ? "" : " ") +
                   unit;
        };
        slider_.valueFromTextFunction = [this](const juce::String& text) {
            return spec().parse(text.toRawUTF8()).value_or(slider_.getValue());
        };
        slider_.onDragStart = [this] { parameter().beginChangeGesture(); };
        slider_.onDragEnd = [this] { parameter().endChangeGesture(); };
        slider_.onValueChange = [this] { set(static_cast<float>(slider_.getValue())); };
        slider_.updateText();
        adopt(slider_);
    }

private:
    class KeyedSlider final : public juce::Slider {
    public:
        KeyedSlider() : Slider{RotaryHorizontalVerticalDrag, TextBoxBelow} {}

        bool keyPressed(const juce::KeyPress& key) override {
            using Key = juce::KeyPress;
            if (key == Key::returnKey) return showTextBox(), true;
            const double step = getInterval() * (key.getModifiers().isShiftDown() ? 1 : 5);
            double value = getValue();
            if (key.isKeyCode(Key::upKey) || key.isKeyCode(Key::rightKey)) {
                value += step;
            } else if (key.isKeyCode(Key::downKey) || key.isKeyCode(Key::leftKey)) {
                value -= step;
            } else if (key == Key::homeKey) {
                value = getDoubleClickReturnValue();
            } else {
                return false;
            }
            const ScopedDragNotification gesture{*this};
            setValue(value, juce::sendNotificationSync);
            return true;
        }
    };

    void show(float value) override {
        // Setting it closes the box that someone may be typing in.
        if (std::exchange(shown_, value) == value || slider_.getThumbBeingDragged() >= 0) return;
        slider_.setValue(value, juce::dontSendNotification);
    }

    void paint(juce::Graphics& g) override { draw_name(g, juce::Justification::centred); }
    void resized() override { slider_.setBounds(getLocalBounds().withTrimmedTop(name_height + 3)); }

    KeyedSlider slider_;
    std::optional<float> shown_;
};

class List final : public Control {
public:
    List(PluginProcessor& processor, Id id) : Control{processor, id} {
        for (int i = 0; i < std::ssize(spec().choices) - spec().spare_choices; ++i) {
            list_.addItem(spec().choices[i], i + 1);
        }
        list_.setTextWhenNothingSelected("Unknown");
        list_.onChange = [this] { set_at_once(static_cast<float>(list_.getSelectedItemIndex())); };
        adopt(list_);
    }

private:
    void show(float value) override {
        // A choice is reported a moment after it is made, and must not be undone meanwhile.
        if (std::exchange(shown_, value) == value) return;
        list_.setSelectedItemIndex(static_cast<int>(value), juce::dontSendNotification);
    }

    void paint(juce::Graphics& g) override { draw_name(g, juce::Justification::left); }
    void resized() override { list_.setBounds(getLocalBounds().withTrimmedTop(name_height)); }

    juce::ComboBox list_;
    std::optional<float> shown_;
};

class Switch final : public Control {
public:
    Switch(PluginProcessor& processor, Id id, const char* caption)
        : Control{processor, id}, caption_{caption} {
        button_.onClick = [this] { set_at_once(button_.getToggleState() ? 1 : 0); };
        adopt(button_);
    }

private:
    void show(float value) override {
        button_.setToggleState(value > 0, juce::dontSendNotification);
    }
    void resized() override { button_.setBounds(getLocalBounds().removeFromRight(38)); }

    void paint(juce::Graphics& g) override {
        draw_caption(g, caption_, getLocalBounds().toFloat().withTrimmedRight(46),
                     juce::Justification::right);
    }

    const char* caption_;
    juce::ToggleButton button_;
};

}  // namespace sincline::plugin
