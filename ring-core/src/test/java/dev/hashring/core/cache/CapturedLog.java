package dev.hashring.core.cache;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Collects what Ring logs during a test, instead of printing it. */
final class CapturedLog implements BeforeEachCallback, AfterEachCallback {
  private static final Logger LOGGER = Logger.getLogger("dev.hashring");

  final List<String> messages = Collections.synchronizedList(new ArrayList<>());

  private final Handler handler =
      new StreamHandler() {
        @Override
        public synchronized void publish(LogRecord record) {
          messages.add(record.getMessage());
        }
      };

  @Override
  public void beforeEach(ExtensionContext context) {
    LOGGER.addHandler(handler);
    LOGGER.setUseParentHandlers(false);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    LOGGER.removeHandler(handler);
    LOGGER.setUseParentHandlers(true);
  }

  long countMessages(String fragment) {
    return List.copyOf(messages).stream().filter(message -> message.contains(fragment)).count();
  }
}
