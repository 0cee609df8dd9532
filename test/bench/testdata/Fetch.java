import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;

/**
 * Reads lines of "URL ROWS SQL", reads every column of up to that many rows, and prints how many there were.
 * It keeps a connection for each URL, and a result until it has read past the end.
 */
public class Fetch {
  private final Connection connection;
  private Statement statement;
  private ResultSet result;

  private Fetch(String url) throws Exception {
    connection = DriverManager.getConnection(url, "ada", "secret");
  }

  private int read(String sql, int wanted) throws Exception {
    if (statement == null) {
      statement = connection.createStatement();
      if (!statement.execute(sql)) {
        return close(0);
      }
      result = statement.getResultSet();
    }
    int columns = result.getMetaData().getColumnCount();
    for (int count = 0; count < wanted; count++) {
      if (!result.next()) {
        return close(count);
      }
      for (int column = 1; column <= columns; column++) {
        result.getObject(column);
      }
    }
    return wanted;
  }

  private int close(int count) throws Exception {
    statement.close();
    statement = null;
    return count;
  }

  public static void main(String[] args) throws Exception {
    Map<String, Fetch> clients = new HashMap<>();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      String[] request = line.split(" ", 3);
      if (!clients.containsKey(request[0])) {
        clients.put(request[0], new Fetch(request[0]));
      }
      System.out.println(clients.get(request[0]).read(request[2], Integer.parseInt(request[1])));
    }
  }
}
