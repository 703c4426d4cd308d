package dev.hashring.core;

import dev.hashring.api.Circle;
import dev.hashring.api.HashFunction;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;

/**
 * Locates string keys in chunks. Encoding a chunk in one call avoids allocating an array per key,
 * and hashing a whole chunk before any lookup lets the lookups' CPU cache misses overlap.
 */
final class StringBatchLocator {
  /** Large enough to amortize a call to the encoder, and small enough to fit in the CPU cache. */
  private static final int CHUNK_SIZE = 64;

  /** Limits the buffers. Keys that average more than 64 characters are encoded individually. */
  private static final int MAX_CHUNK_CHARS = 64 * CHUNK_SIZE;

  private final HashFunction hash;
  private final String[] keys;
  private final long[] positions;
  private final CharsetEncoder asciiEncoder = StandardCharsets.US_ASCII.newEncoder();
  private char[] chars = new char[0];
  private byte[] bytes = new byte[0];
  private boolean bulkEncoding;

  private StringBatchLocator(HashFunction hash, String[] keys) {
    this.hash = hash;
    this.keys = keys;
    positions = new long[Math.min(CHUNK_SIZE, keys.length)];
    bulkEncoding = keys.length >= CHUNK_SIZE;
  }

  /** Returns the member index of each key's owner. */
  static char[] findOwners(String[] keys, HashFunction hash, Circle circle) {
    StringBatchLocator locator = new StringBatchLocator(hash, keys);
    char[] owners = new char[keys.length];
    for (int start = 0; start < keys.length; start += CHUNK_SIZE) {
      int keyCount = Math.min(CHUNK_SIZE, keys.length - start);
      locator.hashChunk(start, keyCount);
      for (int i = 0; i < keyCount; i++) {
        owners[start + i] = (char) circle.owner(locator.positions[i]);
      }
    }
    return owners;
  }

  private void hashChunk(int start, int keyCount) {
    bulkEncoding = bulkEncoding && tryEncodeChunk(start, keyCount);
    int offset = 0;
    for (int i = 0; i < keyCount; i++) {
      String key = keys[start + i];
      positions[i] = bulkEncoding ? hash.hash(bytes, offset, key.length()) : hash.hash(key);
      offset += key.length();
    }
  }

  /** Concatenates keys in {@link #bytes}, or returns false if they are too long or not ASCII. */
  private boolean tryEncodeChunk(int start, int keyCount) {
    long charCount = 0;
    for (int i = start; i < start + keyCount; i++) {
      charCount += keys[i].length();
    }
    if (charCount > MAX_CHUNK_CHARS) {
      return false;
    }
    if (charCount > chars.length) {
      chars = new char[(int) (charCount + charCount / 8)]; // Oversized, so most later chunks fit.
      bytes = new byte[chars.length];
    }
    int offset = 0;
    for (int i = start; i < start + keyCount; i++) {
      keys[i].getChars(0, keys[i].length(), chars, offset);
      offset += keys[i].length();
    }
    return asciiEncoder
        .reset()
        .encode(CharBuffer.wrap(chars, 0, offset), ByteBuffer.wrap(bytes), true)
        .isUnderflow();
  }
}
