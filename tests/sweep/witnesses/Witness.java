// The witness in a Swing app, as a Java agent. It reads components and their events: see ../report.py.

import java.awt.AWTEvent;
import java.awt.Component;
import java.awt.Container;
import java.awt.Dialog;
import java.awt.Point;
import java.awt.Rectangle;
import java.awt.Toolkit;
import java.awt.Window;
import java.awt.event.KeyEvent;
import java.awt.event.MouseEvent;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.swing.*;
import javax.swing.text.JTextComponent;

public class Witness {
    static final Map<Component, String> ids = new WeakHashMap<>();
    static final List<Object> events = new ArrayList<>();
    static int lastId;

    static String json(Object value) {
        if (value instanceof Map<?, ?> map)
            return map.entrySet().stream().map(it -> json(it.getKey()) + ":" + json(it.getValue())).collect(Collectors.joining(",", "{", "}"));
        if (value instanceof List<?> list) return list.stream().map(Witness::json).collect(Collectors.joining(",", "[", "]"));
        if (value instanceof String text)
            return text.chars().mapToObj(unit -> "\\u%04x".formatted(unit)).collect(Collectors.joining("", "\"", "\""));
        return String.valueOf(value);
    }

    static String idOf(Component component) {
        return ids.computeIfAbsent(component, it -> {
            if (it instanceof AbstractButton button) button.addActionListener(event -> note("signal", "action", it, "", null));
            return String.valueOf(++lastId);
        });
    }

    static void note(String type, String name, Component receiver, String part, String option) {
        var path = new ArrayList<String>();
        if (!part.isEmpty()) path.add(idOf(receiver) + part);
        for (var around = receiver; around != null; around = around instanceof Window ? null : around.getParent()) path.add(idOf(around));
        var event = new HashMap<String, Object>(Map.of("type", type, "name", name, "receiver", receiver.getClass().getName(), "path", path));
        event.put("option", option);
        events.add(event);
    }

    static void hear(AWTEvent event) {
        if (event instanceof KeyEvent key && key.getID() == KeyEvent.KEY_PRESSED) {
            if (!Set.of(KeyEvent.VK_SHIFT, KeyEvent.VK_CONTROL, KeyEvent.VK_ALT).contains(key.getKeyCode()))
                note("key", KeyEvent.getKeyText(key.getKeyCode()), key.getComponent(), "", null);
        } else if (event instanceof MouseEvent press && press.getID() == MouseEvent.MOUSE_PRESSED && press.getComponent() instanceof JComponent receiver) {
            Point at = press.getPoint();
            if (receiver instanceof JTabbedPane tabs) note("press", "", tabs, "/" + tabs.indexAtLocation(at.x, at.y), null);
            else if (receiver instanceof JList<?> list && list.getModel().getSize() > 0) {
                int row = list.locationToIndex(at);
                note("press", "", list, "/" + row, String.valueOf(list.getModel().getElementAt(row)));
            } else note("press", "", receiver, "", null);
        }
    }

    static String kindOf(Component it) {
        if (it instanceof JMenuItem) return "item";
        if (it instanceof JComboBox) return "combo";
        if (it instanceof AbstractButton) return it.getParent() instanceof JComboBox ? null : "button";
        if (it instanceof JSpinner || it instanceof JSlider) return "number";
        if (it instanceof JTextComponent) return "field";
        if (it instanceof JLabel) return "text";
        return it instanceof Window ? "window" : null;
    }

    static boolean isBlocked(Component it) {
        var open = MenuSelectionManager.defaultManager().getSelectedPath();
        if (open.length > 0 && !(it instanceof JMenuItem) && SwingUtilities.getAncestorOfClass(JPopupMenu.class, it) == null) return true;
        var own = it instanceof Window window ? window : SwingUtilities.getWindowAncestor(it);
        var modal = Arrays.stream(Window.getWindows()).filter(w -> w.isShowing() && w instanceof Dialog d && d.isModal()).reduce((one, later) -> later);
        return modal.isPresent() && own != modal.get() && own.getOwner() != modal.get();
    }

    static Map<String, Object> record(Component it, String part, String kind, Rectangle box, String... names) {
        Point corner = it.isShowing() ? it.getLocationOnScreen() : new Point();
        boolean isInView = !(it instanceof JComponent own) || own.getVisibleRect().contains(box.getCenterX(), box.getCenterY());
        return new HashMap<>(Map.of(
            "id", idOf(it) + part, "type", it.getClass().getName(), "kind", kind,
            "names", Arrays.stream(names).filter(Objects::nonNull).toList(),
            "box", List.of(corner.x + box.x, corner.y + box.y, box.width, box.height),
            "shown", it.isShowing(), "usable", it.isShowing() && it.isEnabled() && isInView && !isBlocked(it)));
    }

    static Map<String, Object> describe(Component it, String kind) {
        String text = it instanceof AbstractButton button ? button.getText() : it instanceof JLabel label ? label.getText() : null;
        String tip = it instanceof JComponent own ? own.getToolTipText() : null;
        String label = it instanceof JComponent own && own.getClientProperty("labeledBy") instanceof JLabel beside ? beside.getText() : null;
        var out = record(it, "", kind, new Rectangle(it.getSize()), text, tip, label);
        out.put("focused", it.isFocusOwner());
        if (it instanceof JToggleButton || it instanceof JCheckBoxMenuItem || it instanceof JRadioButtonMenuItem)
            out.put("checked", ((AbstractButton) it).isSelected());
        if (it instanceof JMenu menu) out.put("expanded", menu.isPopupMenuVisible());
        if (it instanceof JTextComponent field)
            out.putAll(Map.of("text", field.getText(), "read_only", !field.isEditable(), "caret", List.of(field.getSelectionStart(), field.getSelectionEnd())));
        if (it instanceof JSpinner spinner) out.put("value", String.valueOf(spinner.getValue()));
        if (it instanceof JSlider slider)
            out.putAll(Map.of("value", String.valueOf(slider.getValue()), "limits", List.of(slider.getMinimum(), slider.getMaximum())));
        if (it instanceof JComboBox<?> combo) {
            out.put("options", IntStream.range(0, Math.min(combo.getItemCount(), 12)).mapToObj(n -> String.valueOf(combo.getItemAt(n))).toList());
            out.putAll(Map.of("value", String.valueOf(combo.getSelectedItem()), "expanded", combo.isPopupVisible()));
        }
        return out;
    }

    static void collect(Component it, List<Object> out) {
        if (!it.isShowing() || it instanceof JToolTip || it instanceof CellRendererPane) return;
        if (kindOf(it) != null) out.add(describe(it, kindOf(it)));
        if (it instanceof JTabbedPane tabs) {
            for (int index = 0; index < tabs.getTabCount(); index++) {
                var tab = record(tabs, "/" + index, "tab", tabs.getBoundsAt(index), tabs.getTitleAt(index));
                tab.put("selected", index == tabs.getSelectedIndex());
                out.add(tab);
            }
        }
        if (it instanceof JList<?> list) {
            for (int index = Math.max(list.getFirstVisibleIndex(), 0); index <= list.getLastVisibleIndex(); index++) {
                var row = record(list, "/" + index, "row", list.getCellBounds(index, index), String.valueOf(list.getModel().getElementAt(index)));
                row.put("selected", list.isSelectedIndex(index));
                out.add(row);
            }
        }
        if (it instanceof Container container) for (var child : container.getComponents()) collect(child, out);
    }

    static void answer(SocketChannel line) throws Exception {
        var widgets = new ArrayList<Object>();
        var report = new String[1];
        SwingUtilities.invokeAndWait(() -> {
            for (var window : Window.getWindows()) collect(window, widgets);
            report[0] = json(Map.of("widgets", widgets, "events", events));
            events.clear();
        });
        var bytes = ByteBuffer.wrap((report[0] + "\n").getBytes(StandardCharsets.UTF_8));
        while (bytes.hasRemaining()) line.write(bytes);
    }

    public static void premain(String arguments) {
        var answering = new Thread(() -> {
            try (var line = SocketChannel.open(UnixDomainSocketAddress.of(System.getenv("WITNESS_SOCKET")))) {
                Toolkit.getDefaultToolkit().addAWTEventListener(Witness::hear, AWTEvent.MOUSE_EVENT_MASK | AWTEvent.KEY_EVENT_MASK);
                while (line.read(ByteBuffer.allocate(1)) == 1) answer(line);
            } catch (Exception error) {
                error.printStackTrace();
            }
        });
        answering.setDaemon(true);
        answering.start();
    }
}
