package dev.hashring.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.RemediationHint.Action;
import dev.hashring.api.StoreException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ErrorFormatterTest {
  private final ErrorFormatter formatter =
      new ErrorFormatter(Path.of("my ring.json"), Path.of("new.json"));

  @Test
  void quotesNodeNameForShellAndForJava() {
    StoreException error =
        new StoreException("failed")
            .withHints(new RemediationHint("Reseed it", Action.RESEED, "-a'$(b)\"%s"));

    assertEquals(
        "failed. Reseed it: ring store reseed -c 'my ring.json' -- '-a'\\''$(b)\"%s'",
        formatter.format(error));
    assertEquals("failed. Reseed it: admin().reseed(\"-a'$(b)\\\"%s\")", error.getMessage());
  }

  @Test
  void endsLineAfterLastCommandAndShowsOptionsAsFlags() {
    StoreException error =
        new StoreException("failed")
            .withHints(
                RemediationHint.of("List them", Action.RESHARD_LIST_STRAYS),
                new RemediationHint("Delete them", Action.RESHARD_DELETE_STRAYS, "7"));

    assertEquals(
        """
        failed. List them: ring reshard 'my ring.json' new.json --list-strays
        Delete them: add --delete-strays --max-strays 7""",
        formatter.format(error));
    assertEquals(
        "failed. List them: listStrays(System.out::println). Delete them: deleteStrays(7)",
        error.getMessage());
  }
}
