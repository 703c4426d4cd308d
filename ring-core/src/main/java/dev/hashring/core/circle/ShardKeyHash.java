package dev.hashring.core.circle;

import dev.hashring.api.HashFunction;

/**
 * Maps a key to its position on a {@link ShardCircle}. It mixes the key's bytes into the ring's
 * hash, so that shards depend on that hash's seed, and keys that collide in a narrow hash still
 * have independent shards.
 */
public record ShardKeyHash(HashFunction ringHash) implements HashFunction {
  @Override
  public String name() {
    return ringHash.name();
  }

  @Override
  public int bits() {
    return Long.SIZE;
  }

  @Override
  public long hash(byte[] bytes, int offset, int length) {
    return SplitMix.mixBytes(ringHash.hash(bytes, offset, length), bytes, offset, length);
  }
}
