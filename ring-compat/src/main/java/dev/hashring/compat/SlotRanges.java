package dev.hashring.compat;

import dev.hashring.api.Options;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and formats the option {@code ranges}, which assigns Redis Cluster slots to nodes. */
final class SlotRanges {
  static final String OPTION = "ranges";

  private static final int SLOT_COUNT = RedisClusterCircle.SLOT_COUNT;
  private static final Pattern TOKEN = Pattern.compile("[^,\\s]+");
  private static final Pattern RANGE = Pattern.compile("([0-9]{1,5})(?:-([0-9]{1,5}))?");

  private SlotRanges() {}

  /**
   * Returns each node's slots, or empty if the option is absent.
   *
   * @throws SettingException unless every slot is assigned exactly once
   */
  static Optional<Map<String, BitSet>> parseOption(Options options) {
    return options.getObject(OPTION).map(values -> parseAssignment(values, options));
  }

  /** Formats {@code slots} as maximal ascending ranges, such as {@code 0,2-99}. */
  static String formatSlots(BitSet slots) {
    StringJoiner ranges = new StringJoiner(",");
    for (int first = slots.nextSetBit(0); first >= 0; ) {
      int last = slots.nextClearBit(first) - 1;
      ranges.add(first == last ? Integer.toString(first) : first + "-" + last);
      first = slots.nextSetBit(last + 1);
    }
    return ranges.toString();
  }

  private static Map<String, BitSet> parseAssignment(Map<String, String> values, Options options) {
    Map<String, BitSet> slotsByName = new HashMap<>();
    BitSet assigned = new BitSet();
    for (Map.Entry<String, String> entry : values.entrySet()) {
      String name = entry.getKey();
      BitSet slots = new BitSet();
      for (Matcher token = TOKEN.matcher(entry.getValue()); token.find(); ) {
        Matcher range = RANGE.matcher(token.group());
        int first = range.matches() ? Integer.parseInt(range.group(1)) : -1;
        int last = first < 0 || range.group(2) == null ? first : Integer.parseInt(range.group(2));
        if (first < 0 || first > last || last >= SLOT_COUNT) {
          throw options.refuse(
              OPTION,
              "must list slots from 0 to 16383 and ascending ranges, such as \"0,2-99\", but \"%s\" has \"%.40s\""
                  .formatted(name, token.group()));
        }
        int duplicateOffset = assigned.get(first, last + 1).nextSetBit(0);
        if (duplicateOffset >= 0) {
          throw options.refuse(
              OPTION,
              "assigns slot "
                  + (first + duplicateOffset)
                  + " twice, the second time to \""
                  + name
                  + "\"");
        }
        assigned.set(first, last + 1);
        slots.set(first, last + 1);
      }
      slotsByName.put(name, slots);
    }
    if (assigned.cardinality() < SLOT_COUNT) {
      throw options.refuse(
          OPTION,
          "must assign all "
              + SLOT_COUNT
              + " slots, but slot "
              + assigned.nextClearBit(0)
              + " has no node");
    }
    return slotsByName;
  }
}
