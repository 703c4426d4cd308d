package dev.hashring.api;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reports that a store failed or rejected a request. Unless it is an {@link
 * OutcomeUnknownException}, the request changed no value. Its message is its {@link #description}
 * followed by its {@link #hints}.
 */
public class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** An array, because a list's type is not serializable. */
  private RemediationHint[] hints = {};

  private transient @Nullable Set<String> failedKeys;
  private transient @Nullable Map<String, byte[]> valuesFound;

  /** Creates the exception. */
  public StoreException(String message) {
    super(message);
  }

  /** Creates the exception with its cause. */
  public StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** Returns what went wrong, without the hints. */
  public final String description() {
    return requireNonNullElse(super.getMessage(), "");
  }

  /** Returns the ways to fix the cause. A harmless one comes before any that gives up data. */
  public final List<RemediationHint> hints() {
    return List.of(hints);
  }

  /** Replaces the hints, and returns this exception. */
  public final StoreException withHints(List<RemediationHint> hints) {
    this.hints = hints.toArray(RemediationHint[]::new);
    return this;
  }

  /** Replaces the hints, and returns this exception. */
  public final StoreException withHints(RemediationHint... hints) {
    return withHints(List.of(hints));
  }

  @Override
  public String getMessage() {
    return Stream.concat(Stream.of(description()), hints().stream().map(RemediationHint::toString))
        .collect(Collectors.joining(". "));
  }

  /**
   * Records the partial result of the batch that this exception ends, and returns this exception.
   */
  public final StoreException inBatch(Set<String> failedKeys, Map<String, byte[]> valuesFound) {
    this.failedKeys = failedKeys;
    this.valuesFound = valuesFound;
    return this;
  }

  /**
   * Returns the keys that failed, if this exception ends a sharded store's batch; the batch's other
   * keys were served. Otherwise the set is empty.
   */
  public final Set<String> failedKeys() {
    return failedKeys == null ? Set.of() : failedKeys;
  }

  /** Returns the values that a sharded store's {@code getAll} found for the keys that succeeded. */
  public final Map<String, byte[]> valuesFound() {
    return valuesFound == null ? Map.of() : valuesFound;
  }
}
