package dev.hashring.core.cache;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Marks a test that {@link SafeguardTest} expects to fail while any of these is disabled. */
@Retention(RetentionPolicy.RUNTIME)
@interface FailsWithout {
  Safeguard[] value();
}
