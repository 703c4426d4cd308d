package dev.hashring.core.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;

/** Quotes users' strings in messages, so that they can be copied into a command unchanged. */
public final class Quoting {
  private Quoting() {}

  /** Quotes a key of any bytes as redis-cli parses it. */
  public static String quoteKey(byte[] key) {
    String decoded = new String(key, UTF_8);
    StringBuilder quoted = new StringBuilder("\"");
    if (Arrays.equals(decoded.getBytes(UTF_8), key)) {
      decoded.codePoints().forEach(codePoint -> appendEscaped(quoted, codePoint));
    } else {
      for (byte b : key) {
        if (b < 0) {
          appendHex(quoted, b);
        } else {
          appendEscaped(quoted, b);
        }
      }
    }
    return quoted.append('"').toString();
  }

  public static String quoteKey(String key) {
    return quoteKey(key.getBytes(UTF_8));
  }

  /** Quotes a name or a path as one word of a POSIX shell, if it needs that. */
  public static String quoteForShell(String word) {
    return word.matches("[\\w.:/@+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  private static void appendEscaped(StringBuilder quoted, int codePoint) {
    if (Character.isISOControl(codePoint)) {
      appendHex(quoted, Character.toString(codePoint).getBytes(UTF_8));
    } else {
      quoted.append(codePoint == '"' || codePoint == '\\' ? "\\" : "").appendCodePoint(codePoint);
    }
  }

  private static void appendHex(StringBuilder quoted, byte... bytes) {
    quoted.append(HexFormat.of().withPrefix("\\x").formatHex(bytes));
  }
}
