package dev.hashring.api;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Creates one kind of {@link Circle}.
 *
 * <p>Implementations are thread-safe. To be discovered by name, an implementation must be
 * registered as a service of this type and have a cheap public no-argument constructor. Every
 * method rejects an unsupported setting with a {@link SettingException}.
 *
 * <p>Only {@link #name} and {@link #create} must be implemented. Ring calls {@link #checkOptions}
 * and {@link #checkMembers} first, even when no member is up and therefore no circle is created.
 */
public interface CircleProvider {
  /** Returns the case-insensitive name that ring files use for this circle. */
  String name();

  /** Returns the names of this circle's options. Ring rejects any other option. */
  default Set<String> options() {
    return Set.of();
  }

  /**
   * Validates {@code options} and returns their canonical values, including defaults. Rings are
   * compared and fingerprinted by the result, so an option added in a later release must be omitted
   * while it has its default value. An {@linkplain Options#getObject object} is returned as a
   * {@code Map}, in any order.
   */
  default Map<String, ?> checkOptions(Options options) {
    return options.asNestedMap();
  }

  /**
   * Returns whether the circle can skip a member that is down. If not, Ring rejects such members
   * before they reach this provider, and rejects health checks on its rings.
   */
  default boolean allowsDown() {
    return true;
  }

  /**
   * Validates {@code members} without creating a circle. The result should not depend on which
   * members are down, so that a health change is never rejected.
   *
   * @param members an immutable list in the user's order, with distinct names; it may be empty
   */
  default void checkMembers(List<Member> members, Options options) {}

  /**
   * Returns {@code members} in canonical form, for a ring's fingerprint: lists with identical
   * placement should give equal results, and other lists must not. A circle that ignores the
   * members' order sorts them {@linkplain Member#BY_NAME by name}. Zones are left unchanged.
   */
  default List<Member> canonical(List<Member> members, Options options) {
    return members;
  }

  /**
   * Returns the hash that maps keys to this circle's positions.
   *
   * @param name the name of the requested hash, or null for the circle's default
   * @param installed finds an installed hash by name
   */
  default HashFunction hash(@Nullable String name, Function<String, HashFunction> installed) {
    return installed.apply(name == null ? "xxh3" : name);
  }

  /**
   * Returns the hash that maps keys to this circle's positions, when the user supplied an instance
   * instead of a name. A circle that provides its own hashes overrides this to reject {@code
   * instance}.
   */
  default HashFunction hash(HashFunction instance) {
    return hash(instance.name(), name -> instance);
  }

  /**
   * Returns the two hash tag delimiters of a ring that configures none, or null if such a ring
   * hashes entire keys.
   */
  default @Nullable String getDefaultHashTag() {
    return null;
  }

  /** Returns the rule for hash tags between two ASCII characters; by default, that of Redis. */
  default TagRule tagRule(char open, char close) {
    return TagRule.between(open, close);
  }

  /**
   * Creates a circle. {@link PointCircle} creates one from points.
   *
   * @param members a list that passed {@link #checkMembers}, of which at least one {@linkplain
   *     Member#takesKeys takes keys}
   * @param hash the result of {@link #hash}
   */
  Circle create(List<Member> members, HashFunction hash, Options options);

  /**
   * Returns a circle equivalent to the result of {@link #create}. Override it to update
   * incrementally when few members differ; {@link MemberDiff} finds them.
   *
   * @param previous a circle from this provider with the same hash and options; it must not be
   *     modified
   */
  default Circle change(Circle previous, List<Member> members, HashFunction hash, Options options) {
    return create(members, hash, options);
  }
}
