// Lists a slot's folder, with search. A file plays as soon as it is selected.
#pragma once

#include "plugins/juce/file_dialog.hpp"

namespace sincline::plugin {

class Browser final : public Group, public juce::ListBoxModel, private juce::KeyListener {
public:
    Browser(PluginProcessor& processor, FileDialog& dialog)
        : processor_{processor},
          dialog_{dialog},
          elsewhere_{"Load from another folder", {}, [this] { close(), dialog_.load(slot_); }},
          done_{"Close the list", {}, [this] { close(); }} {
        add({&search_, &list_, &elsewhere_, &done_});
        setTitle("Folder");
        setFocusContainerType(FocusContainerType::keyboardFocusContainer);
        elsewhere_.setButtonText("Other folder...");
        done_.setButtonText("Done");
        search_.setTitle("Search");
        search_.setFont(font_of(14));
        search_.setIndents(10, 7);
        search_.onTextChange = [this] { filter(); };
        search_.onEscapeKey = [this] { close(); };
        search_.onReturnKey = [this] {
            if (list_.getSelectedRow() < 0) list_.selectRow(0);
            close();
        };
        search_.addKeyListener(this);
        list_.setTitle("Files");
        list_.setRowHeight(26);
        list_.setModel(this);
    }

    /// Where there is nothing to list, it asks for a file instead.
    void open(Slot slot) {
        const Sound sound = processor_.instance().state();
        const std::string folder = folder_of(sound, slot);
        paths_ = files_in(folder, slot_ = slot);
        if (paths_.empty()) return dialog_.load(slot);
        folder_ = juce_text(host::printable(folder));
        loaded_ = locate(sound, slot);
        search_.setText("", false);
        filter();
        opener_ = getCurrentlyFocusedComponent();
        setVisible(true);
        if (isShowing()) search_.grabKeyboardFocus();
    }

private:
    [[nodiscard]] juce::Rectangle<int> sheet() const {
        return getLocalBounds().withSizeKeepingCentre(480, getHeight() - 24);
    }

    static juce::String name_of(const std::string& path) {
        return juce_text(host::printable(std::filesystem::path{path}.stem().string()));
    }

    void close() {
        setVisible(false);
        if (opener_ != nullptr && opener_->isShowing()) opener_->grabKeyboardFocus();
    }

    /// A name must hold every word, in any order and case.
    void filter() {
        const auto words = juce::StringArray::fromTokens(search_.getText(), false);
        shown_.clear();
        juce::SparseSet<int> selected;
        for (std::size_t i = 0; i < paths_.size(); ++i) {
            const juce::String name = name_of(paths_[i]);
            if (!std::ranges::all_of(words,
                                     [&](auto& word) { return name.containsIgnoreCase(word); }))
                continue;
            if (paths_[i] == loaded_) selected.addRange({getNumRows(), getNumRows() + 1});
            shown_.push_back(i);
        }
        list_.setSelectedRows({}, juce::dontSendNotification);
        list_.updateContent();
        list_.setSelectedRows(selected, juce::dontSendNotification);
        list_.scrollToEnsureRowIsOnscreen(std::max(0, list_.getSelectedRow()));
        repaint();
    }

    int getNumRows() override { return static_cast<int>(shown_.size()); }

    juce::String getNameForRow(int row) override {
        return row >= 0 && row < getNumRows() ? name_of(paths_[shown_[row]]) : "";
    }

    void paintListBoxItem(int row, juce::Graphics& g, int width, int height,
                          bool is_selected) override {
        if (row >= getNumRows()) return;
        Box box = juce::Rectangle{width, height}.toFloat();
        if (is_selected) draw_panel(g, box, colours::control, accent_of(*this), 5);
        box.reduce(10, 0);
        // It is the number of its MIDI program.
        if (slot_ == Slot::preset) {
            draw_text(g, juce::String{shown_[row] + 1}, box.removeFromLeft(34), font_of(12),
                      colours::quiet);
        }
        draw_text(g, getNameForRow(row), box, font_of(13, is_selected), colours::text);
    }

    void selectedRowsChanged(int row) override {
        if (row < 0 || row >= getNumRows() || paths_[shown_[row]] == loaded_) return;
        const std::string& path = paths_[shown_[row]];
        if (processor_.edit([&](Instance& instance) { return instance.load(slot_, path); }))
            loaded_ = path;
    }

    void listBoxItemDoubleClicked(int, const juce::MouseEvent&) override { close(); }
    void returnKeyPressed(int) override { close(); }

    /// The arrows go through the list while the words are still being typed.
    bool keyPressed(const juce::KeyPress& key, Component*) override {
        using Key = juce::KeyPress;
        return (key == Key::upKey || key == Key::downKey) && list_.keyPressed(key);
    }
    bool keyPressed(const juce::KeyPress& key) override {
        return key == juce::KeyPress::escapeKey && (close(), true);
    }

    void mouseDown(const juce::MouseEvent& click) override {
        if (!sheet().contains(click.getPosition())) close();
    }

    void paint(juce::Graphics& g) override {
        g.fillAll(colours::window.withAlpha(0.72F));
        Box box = sheet().toFloat();
        draw_shadow(g, box, 10);
        draw_raised(g, box, colours::panel, 10);
        box = box.reduced(16, 8).withHeight(32);
        draw_caption(g, noun_of(slot_), box.removeFromLeft(84), juce::Justification::left,
                     accent_of(*this));
        draw_text(g, folder_.length() > 52 ? "..." + folder_.getLastCharacters(49) : folder_, box,
                  font_of(11.5F), colours::quiet, juce::Justification::right);
        const juce::String count = juce_text(host::counted(std::ssize(paths_), "file"));
        draw_text(g, search_.isEmpty() ? count : juce::String{getNumRows()} + " of " + count,
                  done_.getBounds().withLeft(search_.getX() + 2).toFloat(), font_of(12),
                  colours::quiet);
    }

    /// JUCE's own hint would go as soon as the box has the focus, which it always has.
    void paintOverChildren(juce::Graphics& g) override {
        if (!search_.isEmpty()) return;
        draw_text(g, "Search", search_.getBounds().withTrimmedLeft(16).toFloat(), font_of(14),
                  colours::quiet);
    }

    void resized() override {
        auto box = sheet().reduced(14).withTrimmedTop(28);
        search_.setBounds(box.removeFromTop(32));
        auto row = box.removeFromBottom(28);
        done_.setBounds(row.removeFromRight(76));
        elsewhere_.setBounds(row.withTrimmedRight(6).removeFromRight(120));
        list_.setBounds(box.reduced(0, 10));
    }

    PluginProcessor& processor_;
    FileDialog& dialog_;
    Slot slot_ = Slot::amp;
    juce::String folder_;
    std::string loaded_;
    std::vector<std::string> paths_;
    std::vector<std::size_t> shown_;  // of paths_
    juce::TextEditor search_;
    juce::ListBox list_;
    ActionButton elsewhere_, done_;
    SafePointer<Component> opener_;
};

}  // namespace sincline::plugin
