package dev.hashring.hash.xxh3;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import com.google.auto.service.AutoService;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Options;
import dev.hashring.api.SeededHash;

/** XXH3 with 64 bits. Its option {@code seed} is the seed of {@code XXH3_64bits_withSeed}. */
@AutoService(HashFunction.class)
public final class Xxh3 extends SeededHash {
  private final Hasher64 hasher;

  /** Creates the hash with seed 0. */
  public Xxh3() {
    this(0);
  }

  private Xxh3(long seed) {
    super("xxh3", seed);
    hasher = Hashing.xxh3_64(seed);
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    return hasher.hashBytesToLong(bytes, offset, length);
  }

  @Override
  public long hash(String key) {
    return hasher.hashBytesToLong(key.getBytes(UTF_8));
  }

  @Override
  public long hash(long key) {
    return hasher.hashLongToLong(key);
  }

  @Override
  public HashFunction withOptions(Options options) {
    return new Xxh3(options.bits64(SEED, 0));
  }
}
