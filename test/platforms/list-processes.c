// Takes the place of PowerShell under wine, whose own powershell.exe does nothing. It prints what the SDK's script
// prints on Windows, from the system's real table: each process's id, its parent's id and its start time.
#include <stdio.h>
#include <windows.h>
#include <tlhelp32.h>

int main(void) {
  // The tests count how often it is asked.
  const char *log = getenv("LISTINGS_LOG");
  FILE *calls = log ? fopen(log, "a") : NULL;
  if (calls) fputc('x', calls);

  HANDLE table = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32 entry = {.dwSize = sizeof entry};
  for (BOOL more = Process32First(table, &entry); more; more = Process32Next(table, &entry)) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, entry.th32ProcessID);
    FILETIME start, unused;
    if (process && GetProcessTimes(process, &start, &unused, &unused, &unused)) {
      unsigned long long time = (unsigned long long)start.dwHighDateTime << 32 | start.dwLowDateTime;
      printf("%lu %lu %llu\n", entry.th32ProcessID, entry.th32ParentProcessID, time);
    }
    if (process) CloseHandle(process);
  }
  return 0;
}
