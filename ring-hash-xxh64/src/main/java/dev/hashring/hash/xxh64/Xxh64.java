package dev.hashring.hash.xxh64;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.google.auto.service.AutoService;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import dev.hashring.api.SeededHash;

/** XXH64. Its option {@code seed} has 64 bits. */
@AutoService(HashFunction.class)
public final class Xxh64 extends SeededHash {
  private final Hasher64 hasher;

  /** Creates the hash with seed 0. */
  public Xxh64() {
    this(0);
  }

  private Xxh64(long seed) {
    super("xxh64", seed);
    hasher = Hashing.xxh64(seed);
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
    return new Xxh64(options.bits64(SEED, 0));
  }
}
