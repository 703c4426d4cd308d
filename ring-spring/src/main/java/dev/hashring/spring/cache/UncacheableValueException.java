package dev.hashring.spring.cache;

import java.lang.reflect.Field;
import org.jspecify.annotations.Nullable;

/**
 * Thrown for a value that {@link BinaryCacheSerializer} cannot reproduce exactly. The message names
 * the cause and a remedy, and contains no part of the value.
 */
final class UncacheableValueException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  private @Nullable String fieldName;

  UncacheableValueException(String message) {
    super(message);
  }

  /** Records the field that holds the value, unless a more deeply nested one is recorded. */
  UncacheableValueException inField(Field field) {
    if (fieldName == null) {
      fieldName = field.getDeclaringClass().getName() + "." + field.getName();
    }
    return this;
  }

  @Override
  public String getMessage() {
    return (fieldName == null ? "" : "in the field " + fieldName + ", ") + super.getMessage();
  }
}
