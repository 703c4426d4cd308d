package dev.hashring.hash.murmur3;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.google.auto.service.AutoService;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import dev.hashring.api.SeededHash;

/**
 * The first 64 bits of MurmurHash3 x64 128, as Guava's {@code asLong} returns them.
 *
 * <p>Its option {@code seed} is an unsigned 32-bit integer, as in the reference implementation. A
 * negative seed is rejected: Guava sign-extends it, and computes values that no reference seed
 * gives.
 */
@AutoService(HashFunction.class)
public final class Murmur3 extends SeededHash {
  private static final long MAX_SEED = 0xFFFFFFFFL;

  private final Hasher64 hasher;

  /** Creates the hash with seed 0. */
  public Murmur3() {
    this(0);
  }

  private Murmur3(long seed) {
    super("murmur3", seed);
    hasher = Hashing.murmur3_128((int) seed);
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    return hasher.hashBytesToLong(bytes, offset, length);
  }

  @Override
  public long hash(long key) {
    return hasher.hashLongToLong(key);
  }

  @Override
  public HashFunction withOptions(Options options) {
    return new Murmur3(options.getLong(SEED, 0, 0, MAX_SEED));
  }
}
