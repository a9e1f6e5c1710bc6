#include "cli/read/blocked_browser.h"

#include "base/memory.h"
#include "cli/read/screen.h"
#include "views/blocked.h"

#include <curses.h>
#include <string.h>

enum tab {
    TAB_BOTTLENECKS,
    TAB_RESOURCES,
    TAB_THREADS,
    TABS
};

struct browser {
    const struct study *study;
    const struct blocked *blocked;
    enum tab tab;
    size_t chosen;
    bool is_open, full, everything;
    size_t first_line;
    bool follows_choice; /* rather than the user's scrolling */
};

static size_t lines_in(const char *text, size_t size)
{
    size_t lines = 0;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    return lines;
}

/* `chosen` gets where the chosen bottleneck's text starts and ends. */
static void write_bottlenecks(const struct browser *browser, const struct sheet *sheet,
                              long chosen[2])
{
    const struct blocked *blocked = browser->blocked;
    fputc('\n', sheet->out);
    for (size_t i = 0; i < blocked_listed(blocked, browser->everything); i++) {
        bool is_chosen = i == browser->chosen;
        if (is_chosen)
            chosen[0] = ftell(sheet->out);
        blocked_text_title(sheet, &blocked->bottlenecks.items[i], is_chosen ? ">" : " ");
        if (is_chosen && browser->is_open) {
            blocked_text_details(sheet, blocked, &blocked->bottlenecks.items[i], browser->full);
            fputc('\n', sheet->out);
        }
        if (is_chosen)
            chosen[1] = ftell(sheet->out);
    }
}

static void paint(const struct browser *browser, const char *text)
{
    static const char *const TITLES[] = {" 1 Bottlenecks ", " 2 Locks and files ", " 3 Threads "};
    erase();
    for (size_t line = 0; *text; line++) {
        int length = (int)strcspn(text, "\n");
        if (line - browser->first_line < advance(2, (size_t)LINES)) {
            attrset(*text == '>' ? A_BOLD : A_NORMAL);
            mvaddnstr((int)(line - browser->first_line) + 1, 0, text, length);
            clrtobot(); /* what a long line spilled is cut by the next */
        }
        text += length + (text[length] == '\n');
    }
    move(0, 0);
    for (enum tab tab = 0; tab < TABS; tab++) {
        attrset(tab == browser->tab ? A_REVERSE : A_NORMAL);
        addstr(TITLES[tab]);
    }
    attrset(A_REVERSE);
    mvaddnstr(LINES - 1, 0,
              " q quits  arrows move  Enter opens  f full stacks  a all  Tab next view ", COLS);
    attrset(A_NORMAL);
    clrtobot();
    refresh();
}

static void draw(struct browser *browser)
{
    char *text = NULL;
    size_t size = 0, room = advance(2, (size_t)LINES);
    long chosen[2] = {0};
    struct words words = {browser->study};
    FILE *out = memory_stream(&text, &size);
    struct sheet sheet = sheet_for(
        &words, (struct text_options){false, browser->tab || browser->everything, screen_width()},
        out);
    blocked_text_summary(&sheet, browser->blocked);
    if (browser->tab == TAB_BOTTLENECKS)
        write_bottlenecks(browser, &sheet, chosen);
    else if (browser->tab == TAB_RESOURCES)
        blocked_text_resources(&sheet, browser->blocked, browser->full);
    else
        blocked_text_threads(&sheet, browser->blocked);
    fclose(out);
    if (browser->follows_choice)
        browser->first_line = lesser(lines_in(text, (size_t)chosen[0]),
                                     advance(room, lines_in(text, (size_t)chosen[1])));
    browser->first_line = lesser(browser->first_line, advance(room, lines_in(text, size)));
    paint(browser, text);
    free(text);
    words_free(&words);
}

static void obey(struct browser *browser, int key)
{
    size_t down = key == KEY_DOWN || key == 'j', up = key == KEY_UP || key == 'k';
    size_t page_down = key == KEY_NPAGE || key == ' ', page_up = key == KEY_PPAGE;
    if (key == '\t' || (key >= '1' && key < '1' + TABS)) {
        browser->tab = (enum tab)(key == '\t' ? (int)(browser->tab + 1) % TABS : key - '1');
        browser->first_line = 0;
    }
    browser->is_open ^= key == '\n' || key == '\r' || key == KEY_ENTER;
    browser->full ^= key == 'f';
    browser->everything ^= key == 'a';
    browser->follows_choice = browser->tab == TAB_BOTTLENECKS && !page_down && !page_up;
    if (browser->follows_choice)
        browser->chosen = lesser(advance(up, browser->chosen + down),
                                 advance(1, blocked_listed(browser->blocked, browser->everything)));
    else
        browser->first_line = advance(up + page_up * (size_t)LINES / 2,
                                      browser->first_line + down + page_down * (size_t)LINES / 2);
}

bool blocked_browse(const struct study *study, const struct blocked *blocked, bool full)
{
    struct browser browser = {study, blocked, .is_open = true, .full = full};
    if (!screen_open())
        return false;
    for (int key = 0; key != 'q' && key != 'Q' && key != ERR; key = getch()) {
        obey(&browser, key);
        draw(&browser);
    }
    screen_close();
    return true;
}
