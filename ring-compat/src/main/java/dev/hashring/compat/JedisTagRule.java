package dev.hashring.compat;

import dev.hashring.api.HashFunction;
import dev.hashring.api.TagRule;

/**
 * Matches Jedis's tag pattern <code>\{(.+?)\}</code> in one pass over UTF-8. The dot matches no
 * line terminator, so each terminator restarts the search.
 */
record JedisTagRule(char open, char close) implements TagRule {
  @Override
  public long hash(HashFunction hash, byte[] bytes, int offset, int length) {
    int tagStart = -1;
    for (int i = offset; i < offset + length; i++) {
      if (isLineTerminatorEnd(bytes, offset, i)) {
        tagStart = -1;
      } else if (tagStart < 0 && bytes[i] == open) {
        tagStart = i + 1;
      } else if (tagStart >= 0 && i > tagStart && bytes[i] == close) {
        return hash.hash(bytes, tagStart, i - tagStart);
      }
    }
    return hash.hash(bytes, offset, length);
  }

  /** Returns whether LF, CR, U+0085, U+2028 or U+2029 ends at {@code i}. */
  private static boolean isLineTerminatorEnd(byte[] bytes, int offset, int i) {
    return switch (Byte.toUnsignedInt(bytes[i])) {
      case '\n', '\r' -> true;
      case 0x85 -> i > offset && bytes[i - 1] == (byte) 0xC2;
      case 0xA8, 0xA9 ->
          i > offset + 1 && bytes[i - 2] == (byte) 0xE2 && bytes[i - 1] == (byte) 0x80;
      default -> false;
    };
  }
}
