// A labelled control for each kind of parameter. They poll: a listener would be called on the audio
// thread, and JUCE's attachments post a message from there.
#pragma once

#include "plugins/juce/artwork.hpp"
#include "plugins/juce/processor.hpp"

namespace sincline::plugin {

class Control : public juce::Component {
public:
    /// Shows the parameter's value.
    void refresh() { show(processor_.instance().parameters().get(spec_.id)); }

    void set_at_once(float value) {
        begin();
        set(value);
        end();
    }

protected:
    /// The caption is short for the parameter's name, where its place says the rest.
    Control(PluginProcessor& processor, Id id, const char* caption)
        : processor_{processor}, spec_{spec_of(id)}, caption_{caption ? caption : spec_.name} {}

    template <class Widget>
    void adopt(Widget& widget) {
        widget.setTitle(spec_.name);
        widget.setTooltip(spec_.help);
        widget.setWantsKeyboardFocus(true);
        addAndMakeVisible(widget);
    }

    void begin() {
        processor_.instance().begin_edit();
        processor_.parameter(spec_.id).beginChangeGesture();
    }
    void set(float value) {
        processor_.parameter(spec_.id).setValueNotifyingHost(spec_.share_of(value));
    }
    void end() { processor_.parameter(spec_.id).endChangeGesture(); }

    void draw_name(juce::Graphics& g, juce::Justification side) const {
        draw_caption(g, caption_, getLocalBounds().toFloat().withHeight(name_height), side,
                     colours::text.withAlpha(isEnabled() ? 0.68F : 0.3F));
    }

    [[nodiscard]] const ParameterSpec& spec() const noexcept { return spec_; }
    [[nodiscard]] const juce::String& caption() const noexcept { return caption_; }

    static constexpr int name_height = 18;

private:
    virtual void show(float value) = 0;
    void enablementChanged() override { repaint(); }
    void focusOfChildComponentChanged(FocusChangeType) override { repaint(); }

    PluginProcessor& processor_;
    const ParameterSpec& spec_;
    juce::String caption_;
};

class Knob final : public Control {
public:
    Knob(PluginProcessor& processor, Id id, const char* caption = nullptr)
        : Control{processor, id, caption} {
        slider_.setRange(spec().least, spec().most, spec().is_in_decibels() ? 0.1 : 1);
        slider_.setDoubleClickReturnValue(true, spec().initial);
        slider_.setTextBoxStyle(juce::Slider::TextBoxBelow, false, 76, 18);
        slider_.textFromValueFunction = [this](double value) { return text_of(value); };
        slider_.valueFromTextFunction = [this](const juce::String& text) {
            return value_of(text.trim().toUpperCase()).value_or(slider_.getValue());
        };
        slider_.onDragStart = [this] { begin(); };
        slider_.onDragEnd = [this] { end(); };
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

    [[nodiscard]] bool is_pan() const { return spec().least < 0 && !spec().is_in_decibels(); }

    [[nodiscard]] juce::String text_of(double value) const {
        if (is_pan()) {
            return value == 0 ? "C" : (value < 0 ? "L " : "R ") + juce::String{std::abs(value), 0};
        }
        const juce::String unit = spec().unit;
        return juce_text(spec().text(static_cast<float>(value))) + (unit == "%" ? "" : " ") + unit;
    }

    [[nodiscard]] std::optional<float> value_of(juce::String text) const {
        if (is_pan()) text = text.removeCharacters(" ").replaceCharacters("LRC", "-+0");
        return spec().parse(text.toRawUTF8());
    }

    void show(float value) override {
        // Setting it closes the box that someone may be typing in.
        if (std::exchange(shown_, value) == value || slider_.getThumbBeingDragged() >= 0) return;
        slider_.setValue(value, juce::dontSendNotification);
    }

    void paint(juce::Graphics& g) override { draw_name(g, juce::Justification::centred); }
    void resized() override { slider_.setBounds(getLocalBounds().withTrimmedTop(name_height)); }

    KeyedSlider slider_;
    std::optional<float> shown_;
};

class List final : public Control {
public:
    List(PluginProcessor& processor, Id id, const char* caption = nullptr)
        : Control{processor, id, caption} {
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
    void resized() override { list_.setBounds(getLocalBounds().removeFromBottom(28)); }

    juce::ComboBox list_;
    std::optional<float> shown_;
};

class Switch final : public Control {
public:
    enum class Style : std::uint8_t {
        slide,  ///< After its caption.
        key,    ///< With its caption on it.
        power,
        foot,  ///< Below a lamp.
    };

    Switch(PluginProcessor& processor, Id id, Style style, const char* caption = nullptr)
        : Control{processor, id, caption}, button_{style} {
        button_.setButtonText(this->caption());
        button_.onClick = [this] { set_at_once(button_.getToggleState() ? 1 : 0); };
        adopt(button_);
    }

private:
    struct StyledButton final : juce::ToggleButton {
        explicit StyledButton(Style wanted) : style{wanted} {}

        void paintButton(juce::Graphics& g, bool hovered, bool pressed) override {
            const Box box = getLocalBounds().toFloat();
            const bool on = getToggleState();
            if (style == Style::slide) return ToggleButton::paintButton(g, hovered, pressed);
            if (style == Style::foot) return draw_footswitch(g, box, on, pressed, has_focus());
            if (style == Style::power) return draw_power(g, box.getCentre(), hovered);
            getLookAndFeel().drawButtonBackground(g, *this, {}, hovered, pressed);
            draw_text(g, getButtonText(), box, font_of(12.5F), on ? colours::well : colours::text,
                      juce::Justification::centred);
        }

        void draw_power(juce::Graphics& g, juce::Point<float> centre, bool hovered) const {
            const Box disc = Box{22, 22}.withCentre(centre);
            const juce::Colour fill =
                getToggleState() ? accent_of(*this).withAlpha(0.18F) : colours::well;
            draw_panel(g, disc, fill.brighter(hovered ? 0.3F : 0),
                       has_focus() ? colours::text : fill, 11);
            juce::Path sign = lines({{0, -6, 0, -0.5F}});
            sign.addCentredArc(0, 0.4F, 5.2F, 5.2F, 0, 0.75F, 5.53F, true);
            sign.applyTransform(juce::AffineTransform::translation(centre));
            draw_stroke(g, sign, getToggleState() ? accent_of(*this) : colours::quiet, 1.6F);
        }

        [[nodiscard]] bool has_focus() const { return hasKeyboardFocus(false); }

        Style style;
    };

    void show(float value) override {
        button_.setToggleState(value > 0, juce::dontSendNotification);
    }

    void resized() override {
        button_.setBounds(button_.style == Style::slide ? getLocalBounds().removeFromRight(38)
                                                        : getLocalBounds());
    }

    void paint(juce::Graphics& g) override {
        if (button_.style != Style::slide) return;
        draw_caption(g, caption(), getLocalBounds().toFloat().withTrimmedRight(46),
                     juce::Justification::right,
                     colours::text.withAlpha(isEnabled() ? 0.68F : 0.3F));
    }

    StyledButton button_;
};

/// For what is no parameter. Its icon is drawn around (0, 0).
class ActionButton final : public juce::TextButton {
public:
    ActionButton(const juce::String& title, juce::Path icon, std::function<void()> action)
        : icon_{std::move(icon)} {
        setTitle(title);
        setTooltip(title);
        onClick = std::move(action);
    }

private:
    void paintButton(juce::Graphics& g, bool hovered, bool pressed) override {
        TextButton::paintButton(g, hovered, pressed);
        if (getButtonText().isNotEmpty()) return;
        g.addTransform(juce::AffineTransform::translation(getWidth() / 2.0F, getHeight() / 2.0F));
        draw_stroke(g, icon_, colours::text.withAlpha(isEnabled() ? 0.9F : 0.25F), 1.6F);
    }

    juce::Path icon_;
};

/// A part of the editor. The keyboard goes through its children in the order that they were added.
class Group : public juce::Component {
public:
    /// Shows the instance as it is now.
    virtual void update(const Status& status, double seconds) {
        for (Component* child : getChildren()) {
            if (auto* control = dynamic_cast<Control*>(child)) control->refresh();
            if (auto* group = dynamic_cast<Group*>(child)) group->update(status, seconds);
        }
    }

protected:
    void add(std::initializer_list<Component*> children) {
        for (Component* child : children) {
            addAndMakeVisible(child);
            child->setExplicitFocusOrder(getNumChildComponents());
        }
    }

    /// Side by side, and equally wide.
    static void share_row(juce::Rectangle<int> row, std::initializer_list<Component*> parts,
                          int gap = 0) {
        int left = static_cast<int>(parts.size());
        for (Component* part : parts) {
            part->setBounds(row.removeFromLeft((row.getWidth() + gap) / left-- - gap));
            row.removeFromLeft(gap);
        }
    }
};

}  // namespace sincline::plugin
