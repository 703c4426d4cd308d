package dev.hashring.store.memcached;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.api.internal.Utf8;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Encodes any key as a valid memcached key, called the item key: 1 to 250 bytes, without spaces or
 * control characters.
 *
 * <p>An item key is the prefix followed by the key, in UTF-8, so other clients can read the item.
 * Spaces and control characters are escaped. An item key that would be too long or empty ends in a
 * digest instead, and its item stores the original key before the value. Escapes and digests are
 * marked by bytes that never occur in UTF-8, so distinct keys have distinct item keys.
 */
final class MemcachedKeyCodec {
  private static final int MAX_ITEM_KEY_BYTES = 250;

  /** The bytes of a long key that precede the digest marker and the digest. */
  private static final int MAX_HEAD_BYTES = 200;

  private static final int DIGEST_BYTES = 43;
  private static final byte ESCAPE_MARKER = (byte) 0xFF;
  private static final byte DIGEST_MARKER = (byte) 0xFE;
  private static final byte ENTRY_MARKER = (byte) 0xFD;

  /** XOR with this converts a control character to its letter in caret notation, and back. */
  private static final int CARET_MASK = 0x40;

  private final String prefix;
  private final int prefixLength;

  MemcachedKeyCodec(String prefix) {
    this.prefix = prefix;
    prefixLength = escape(prefix).length;
    if (prefixLength > MAX_HEAD_BYTES) {
      throw new IllegalArgumentException(
          "its encoded length is "
              + prefixLength
              + " bytes, and the maximum for memcached is "
              + MAX_HEAD_BYTES);
    }
  }

  byte[] encodeKey(String key) {
    return shortenKey(escape(prefix.concat(key)), MAX_ITEM_KEY_BYTES);
  }

  /** Returns the item key of a cache entry, which no result of {@link #encodeKey} equals. */
  byte[] encodeEntryKey(String key) {
    byte[] head = shortenKey(escape(prefix.concat(key)), MAX_ITEM_KEY_BYTES - 1);
    byte[] itemKey = Arrays.copyOf(head, head.length + 1);
    itemKey[head.length] = ENTRY_MARKER;
    return itemKey;
  }

  /** Returns {@code itemKey}, or its head and a digest if it is empty or too long. */
  private static byte[] shortenKey(byte[] itemKey, int maxLength) {
    if (itemKey.length > 0 && itemKey.length <= maxLength) {
      return itemKey;
    }
    int headLength = Math.min(itemKey.length, MAX_HEAD_BYTES);
    return ByteBuffer.allocate(headLength + 1 + DIGEST_BYTES)
        .put(itemKey, 0, headLength)
        .put(DIGEST_MARKER)
        .put(Base64.getUrlEncoder().withoutPadding().encode(computeSha256(itemKey)))
        .array();
  }

  /** Returns a common prefix of the item keys of all keys that start with {@code keyPrefix}. */
  byte[] encodePrefix(String keyPrefix) {
    byte[] encoded = escape(prefix.concat(keyPrefix));
    return Arrays.copyOf(encoded, Math.min(encoded.length, MAX_HEAD_BYTES));
  }

  /**
   * Returns whether {@code itemKey} ends in a digest, in which case only the item holds the
   * original key.
   */
  static boolean hasDigest(byte[] itemKey) {
    return itemKey.length > DIGEST_BYTES
        && itemKey[itemKey.length - DIGEST_BYTES - 1] == DIGEST_MARKER;
  }

  /**
   * Returns the key that encodes to {@code itemKey}, or null if there is none.
   *
   * @param itemKey an item key that starts with the prefix
   * @param item the stored item; needed only if {@code itemKey} has a digest
   */
  @Nullable String decodeKey(byte[] itemKey, byte @Nullable [] item) {
    String key = hasDigest(itemKey) ? extractKey(item) : unescape(itemKey);
    return key != null && Arrays.equals(encodeKey(key), itemKey) ? key : null;
  }

  /** Returns the item to store under {@code itemKey}. */
  static byte[] encodeItem(byte[] itemKey, String key, byte[] value) {
    if (!hasDigest(itemKey)) {
      return value;
    }
    byte[] keyBytes = key.getBytes(UTF_8);
    return ByteBuffer.allocate(keyBytes.length + 1 + value.length)
        .put(keyBytes)
        .put(DIGEST_MARKER)
        .put(value)
        .array();
  }

  /**
   * Returns a copy of the value in {@code item}, or null if it lacks the format of {@link
   * #encodeItem}.
   */
  static byte @Nullable [] decodeValue(byte[] itemKey, byte[] item) {
    if (!hasDigest(itemKey)) {
      return item.clone();
    }
    int keyEnd = findKeyEnd(item);
    return keyEnd < 0 ? null : Arrays.copyOfRange(item, keyEnd + 1, item.length);
  }

  private static @Nullable String extractKey(byte @Nullable [] item) {
    int keyEnd = item == null ? -1 : findKeyEnd(item);
    return keyEnd < 0 ? null : new String(item, 0, keyEnd, UTF_8);
  }

  private static int findKeyEnd(byte[] item) {
    for (int i = 0; i < item.length; i++) {
      if (item[i] == DIGEST_MARKER) {
        return i;
      }
    }
    return -1;
  }

  private static byte[] escape(String string) {
    Utf8.requireEncodable(string);
    byte[] bytes = string.getBytes(UTF_8);
    int escapeCount = 0;
    for (byte b : bytes) {
      escapeCount += needsEscape(b) ? 1 : 0;
    }
    if (escapeCount == 0) {
      return bytes;
    }
    ByteBuffer escaped = ByteBuffer.allocate(bytes.length + escapeCount);
    for (byte b : bytes) {
      if (needsEscape(b)) {
        escaped.put(ESCAPE_MARKER).put((byte) (b ^ CARET_MASK));
      } else {
        escaped.put(b);
      }
    }
    return escaped.array();
  }

  private String unescape(byte[] itemKey) {
    ByteArrayOutputStream key = new ByteArrayOutputStream(itemKey.length);
    for (int i = prefixLength; i < itemKey.length; i++) {
      key.write(
          itemKey[i] == ESCAPE_MARKER && i + 1 < itemKey.length
              ? itemKey[++i] ^ CARET_MASK
              : itemKey[i]);
    }
    return key.toString(UTF_8);
  }

  private static boolean needsEscape(byte b) {
    return (b >= 0 && b <= ' ') || b == 0x7F;
  }

  private static byte[] computeSha256(byte[] bytes) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(bytes);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every Java platform has SHA-256", e);
    }
  }
}
