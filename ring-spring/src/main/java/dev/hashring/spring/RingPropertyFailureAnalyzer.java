package dev.hashring.spring;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Makes Spring Boot report an invalid property instead of printing a stack trace. */
final class RingPropertyFailureAnalyzer extends AbstractFailureAnalyzer<RingPropertyException> {
  @Override
  protected FailureAnalysis analyze(Throwable rootFailure, RingPropertyException cause) {
    return new FailureAnalysis(cause.getMessage(), "Correct " + cause.property() + ".", cause);
  }
}
