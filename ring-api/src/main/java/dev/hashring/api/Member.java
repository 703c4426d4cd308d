package dev.hashring.api;

import dev.hashring.api.internal.Utf8;
import java.text.Normalizer;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One server's entry in a ring.
 *
 * @param name the identifier that placement is computed from: non-empty, in Unicode form NFC,
 *     without control characters, and without leading or trailing whitespace
 * @param weight 0, or from 1e-100 to 1e100; a member's fair share is its fraction of the total
 *     weight
 * @param zone a failure domain that replicas are spread across, with the same rules as {@code
 *     name}; members without one count as one zone
 * @param address the address at which a store connects to this member; it never affects placement
 * @param down whether fallback members temporarily serve this member's keys
 */
public record Member(
    String name, double weight, @Nullable String zone, @Nullable String address, boolean down) {

  /** Orders members by the UTF-8 bytes of their names, which is portable across languages. */
  public static final Comparator<Member> BY_NAME = (a, b) -> Utf8.compare(a.name, b.name);

  /**
   * Creates a member.
   *
   * @throws SettingException if {@code name}, {@code weight} or {@code zone} is invalid
   */
  public Member {
    validateIdentifier("name", name);
    if (zone != null) {
      validateIdentifier("zone", zone);
    }
    if (weight == 0) {
      weight = 0; // Normalizes -0.0, which equals() would distinguish from 0.0.
    } else if (!(weight >= 1e-100 && weight <= 1e100)) {
      throw new SettingException(
          "weight",
          "the weight of \""
              + name
              + "\" must be a positive finite number (1e-100 to 1e100) or 0, not "
              + weight);
    }
  }

  /** Returns a member of weight 1 that is up and has no zone or address. */
  public static Member named(String name) {
    return new Member(name, 1, null, null, false);
  }

  /**
   * Returns whether this member is up and has a weight above 0. Only such a member can be an owner,
   * a fallback or a replica.
   */
  public boolean takesKeys() {
    return !down && weight > 0;
  }

  /** Returns each member's fraction of the weight of all that take keys; 0 if it takes none. */
  public static double[] fairShares(List<Member> members) {
    double total = members.stream().filter(Member::takesKeys).mapToDouble(Member::weight).sum();
    return members.stream()
        .mapToDouble(member -> member.takesKeys() ? member.weight / total : 0)
        .toArray();
  }

  /** Returns a copy with the given {@code weight}. */
  public Member withWeight(double weight) {
    return new Member(name, weight, zone, address, down);
  }

  /** Returns a copy with the given {@code zone}. */
  public Member withZone(@Nullable String zone) {
    return new Member(name, weight, zone, address, down);
  }

  /** Returns a copy with the given {@code address}. */
  public Member withAddress(@Nullable String address) {
    return new Member(name, weight, zone, address, down);
  }

  /** Returns a copy that is marked down or up. */
  public Member withDown(boolean down) {
    return new Member(name, weight, zone, address, down);
  }

  /** Returns only the name, because an address may contain a password. */
  @Override
  public String toString() {
    return name;
  }

  private static void validateIdentifier(String field, String value) {
    if (value.isEmpty()) {
      throw new SettingException(field, "a " + field + " must not be empty");
    }
    for (int i = 0; i < value.length(); i = value.offsetByCodePoints(i, 1)) {
      int c = value.codePointAt(i);
      if (Character.isISOControl(c) || Character.getType(c) == Character.SURROGATE) {
        throw new SettingException(
            field,
            String.format(
                Locale.ROOT,
                "a %s must not contain control characters or unpaired surrogates, but U+%04X follows \"%s\"",
                field,
                c,
                value.substring(0, i)));
      }
    }
    if (!Normalizer.isNormalized(value, Normalizer.Form.NFC)) {
      throw new SettingException(
          field,
          "the "
              + field
              + " \""
              + value
              + "\" must be in Unicode form NFC, so that its encoding is unique");
    }
    if (isWhitespace(value.charAt(0)) || isWhitespace(value.charAt(value.length() - 1))) {
      String trimmed = value.replaceAll("^[\\p{Z}\\u200B\\uFEFF]++|[\\p{Z}\\u200B\\uFEFF]++$", "");
      throw new SettingException(
          field,
          "the "
              + field
              + " \""
              + value
              + "\" has leading or trailing whitespace; use \""
              + trimmed
              + "\"");
    }
  }

  private static boolean isWhitespace(char c) {
    return Character.isSpaceChar(c) || c == 0x200B || c == 0xFEFF;
  }
}
