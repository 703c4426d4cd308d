package dev.hashring.api.internal;

/** Compares strings by their UTF-8 bytes, as other languages do, instead of by UTF-16 units. */
public final class Utf8 {
  private Utf8() {}

  /**
   * Rejects a key with an unpaired surrogate. Java encodes that as {@code ?}, so on a server the
   * key would share another key's value.
   */
  public static void requireEncodable(String key) {
    for (int i = 0; i < key.length(); i++) {
      if (Character.isSurrogate(key.charAt(i)) && Character.isBmpCodePoint(key.codePointAt(i++))) {
        throw new IllegalArgumentException("a key must not contain an unpaired surrogate");
      }
    }
  }

  /** Compares by code points, which is the order of the UTF-8 bytes. */
  public static int compare(String a, String b) {
    for (int i = 0; i < a.length() && i < b.length(); i++) {
      if (a.codePointAt(i) != b.codePointAt(i)) {
        return a.codePointAt(i) - b.codePointAt(i);
      }
    }
    return a.length() - b.length();
  }
}
