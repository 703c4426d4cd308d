package dev.hashring.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * Java's {@link String#hashCode}, which reads UTF-16 code units. Bytes are decoded as UTF-8, or as
 * ISO 8859-1 if they are malformed, so that binary keys do not collide on replacement characters.
 */
final class StringHashCode extends KeyHash {
  StringHashCode() {
    super("NATIVE_HASH", Integer.SIZE);
  }

  /** As in the clients, an unpaired surrogate is hashed as itself, and not as {@code ?}. */
  @Override
  public long hash(String key) {
    return Integer.toUnsignedLong(key.hashCode());
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    int latin1Hash = 0;
    int signBits = 0;
    for (int i = offset; i < offset + length; i++) {
      latin1Hash = 31 * latin1Hash + Byte.toUnsignedInt(bytes[i]);
      signBits |= bytes[i];
    }
    if (signBits < 0) {
      String decoded = new String(bytes, offset, length, UTF_8);
      byte[] encoded = decoded.getBytes(UTF_8);
      if (Arrays.equals(encoded, 0, encoded.length, bytes, offset, offset + length)) {
        return hash(decoded);
      }
    }
    return Integer.toUnsignedLong(latin1Hash);
  }
}
