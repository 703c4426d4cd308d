package dev.hashring.api;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A base class for a {@linkplain #isWellMixed well-mixed} 64-bit hash whose only option is {@link
 * #SEED}. A subclass implements {@link #hash(byte[], int, int)} and {@link #withOptions}.
 */
public abstract class SeededHash implements HashFunction {
  /** The name of the option. */
  protected static final String SEED = "seed";

  private final String name;
  private final long seed;

  /** Creates a hash whose options report {@code seed} as an unsigned number. */
  protected SeededHash(String name, long seed) {
    this.name = name;
    this.seed = seed;
  }

  @Override
  public final String name() {
    return name;
  }

  @Override
  public final int bits() {
    return Long.SIZE;
  }

  @Override
  public final boolean isWellMixed() {
    return true;
  }

  @Override
  public final Map<String, ?> options() {
    return Map.of(SEED, Long.toUnsignedString(seed));
  }

  @Override
  public abstract HashFunction withOptions(Options options);

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof SeededHash that && getClass() == that.getClass() && seed == that.seed;
  }

  @Override
  public final int hashCode() {
    return Long.hashCode(seed);
  }
}
